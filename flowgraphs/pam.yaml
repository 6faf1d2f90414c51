# Uncoded PAM through white Gaussian noise. One bit a sample is BPSK.
params: {bits: 1, ebn0: 8, frames: 1000}
blocks:
  source:  {type: bit_source, payload_bytes: 1043, frames: $frames}
  send:    {type: pam_modulator, bits: $bits}
  channel: {type: awgn, ebn0_db: $ebn0}
  decide:  {type: pam_demodulator, bits: $bits}
  ber:     {type: ber_sink}
connect:
  - source >> send >> channel >> decide >> ber
  - source >> ber.reference
