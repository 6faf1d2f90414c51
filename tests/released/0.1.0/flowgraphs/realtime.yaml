# A coupled code at a real sample rate. `timing` reports the delay and the headroom.
params: {profile: stream-1.5, sample_rate: 500000, gap: 1.3, frames: 12, seed: 0}
blocks:
  source:  {type: bit_source, profile: $profile, frames: $frames, seed: $seed}
  outer:   {type: rs_encoder}
  inner:   {type: sparc_encoder}
  channel: {type: awgn, gap_db: $gap, seed: $seed}
  clock:   {type: throttle, sample_rate: $sample_rate}
  soft:    {type: soft_decoder}
  correct: {type: rs_decoder}
  timing:  {type: delay_sink}
  ber:     {type: ber_sink}
connect:
  - source >> outer >> inner >> channel >> clock >> soft >> correct >> ber
  - source >> ber.reference
  - correct >> timing
