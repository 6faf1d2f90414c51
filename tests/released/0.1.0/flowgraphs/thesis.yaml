# The operating point of Cho's thesis: L = 512, M = 64, n = 2926, power allocated for snr 7.
params:
  snr: 7                # a ratio, not dB
  decoder: cholesky     # or deterministic, oracle, residual, threshold, amp; layered needs spread
  dictionary: gaussian  # or bernoulli, hadamard, spread
  delta: 0.2            # the outer code's share of the sections
  frames: 100
  seed: 0
blocks:
  source:
    type: bit_source
    frames: $frames
    seed: $seed
    profile:
      sections: 512
      section_size: 64
      samples: 2926
      snr: 7
      allocation: exponential
      dictionary: $dictionary
      outer_share: $delta
  outer:    {type: rs_encoder}
  inner:    {type: sparc_encoder}
  channel:  {type: awgn, snr: $snr, seed: $seed}
  soft:     {type: soft_decoder, decoder: $decoder, stop_early: false, trace: true}
  correct:  {type: rs_decoder}
  sections: {type: section_sink}
  trace:    {type: trace_sink}
  ber:      {type: ber_sink}
connect:
  - source >> outer >> inner >> channel >> soft >> correct >> ber
  - source >> ber.reference
  - soft >> sections
  - outer >> sections.reference
  - soft >> trace
  - outer >> soft.sent  # for the trace; of the decoders, only the oracle gets it
