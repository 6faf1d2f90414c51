id: streamcodec_encoder
label: streamcodec Encoder
category: "[streamcodec]"
file_format: 1

parameters:
  - {id: type, label: Output Type, dtype: enum, options: [float, complex], default: float}
  - {id: profile, label: Profile, dtype: string, default: block-1}
  - {id: padding, label: Padding Items, dtype: int, default: '8192', hide: part}
inputs:
  - {domain: stream, dtype: byte}
outputs:
  - {domain: stream, dtype: "${type}"}

templates:
  imports: from streamcodec.gnuradio import blocks as streamcodec_blocks
  make: streamcodec_blocks.Encoder(${profile}, "${type}", ${padding})

documentation: |-
  Encodes bytes as samples of mean power 1. When the input ends, the last frame is sent too,
  and then at least Padding Items of zeros, since later blocks may drop a stream's last items.
  `streamcodec profiles` lists the profiles.
