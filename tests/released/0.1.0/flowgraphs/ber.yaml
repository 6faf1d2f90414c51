# What `streamcodec ber` runs for a profile: awgn.yaml, with the section errors counted too.
params: {profile: block-1, ebn0: 4.5, frames: 1000, decoder: auto, use_variance: true}
blocks:
  source:   {type: bit_source, profile: $profile, frames: $frames}
  outer:    {type: rs_encoder}
  inner:    {type: sparc_encoder}
  channel:  {type: awgn, ebn0_db: $ebn0}
  soft:     {type: soft_decoder, decoder: $decoder, use_variance: $use_variance}
  correct:  {type: rs_decoder}
  sections: {type: section_sink}
  ber:      {type: ber_sink}
connect:
  - source >> outer >> inner >> channel >> soft >> correct >> ber
  - source >> ber.reference
  - soft >> sections
  - outer >> sections.reference
