# Random frames through the modem and a simulated room, with the errors counted.
params: {mode: room-10, snr_db: 10, rt60: 0.5, ppm: 100, frames: 20, seed: 0}
blocks:
  source:  {type: bit_source, profile: $mode, frames: $frames, seed: $seed}
  outer:   {type: rs_encoder}
  inner:   {type: sparc_encoder}
  modem:   {type: modulator, mode: $mode}
  room:    {type: audio_channel, snr_db: $snr_db, rt60: $rt60, ppm: $ppm, seed: $seed}
  link:    {type: demodulator}
  soft:    {type: soft_decoder}
  correct: {type: rs_decoder}
  ber:     {type: ber_sink}
connect:
  - source >> outer >> inner >> modem >> room >> link >> soft >> correct >> ber
  - source >> ber.reference
