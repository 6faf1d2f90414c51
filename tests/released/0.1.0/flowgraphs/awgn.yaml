# Random frames through the codec and white Gaussian noise, with the errors counted.
params: {profile: block-1, ebn0: 4.5, frames: 2000, seed: 0}
blocks:
  source:  {type: bit_source, profile: $profile, frames: $frames, seed: $seed}
  outer:   {type: rs_encoder}
  inner:   {type: sparc_encoder}
  channel: {type: awgn, ebn0_db: $ebn0, seed: $seed}
  soft:    {type: soft_decoder}
  correct: {type: rs_decoder}
  ber:     {type: ber_sink}
connect:
  - source >> outer >> inner >> channel >> soft >> correct >> ber
  - source >> ber.reference
