id: streamcodec_decoder
label: streamcodec Decoder
category: "[streamcodec]"
file_format: 1

parameters:
  - {id: type, label: Input Type, dtype: enum, options: [float, complex], default: float}
  - {id: profile, label: Profile, dtype: string, default: block-1}
  - {id: noise_variance, label: Noise Variance, dtype: raw, default: None}
  - {id: threads, label: Threads, dtype: raw, default: None, hide: part}
inputs:
  - {domain: stream, dtype: "${type}"}
outputs:
  - {domain: stream, dtype: byte}

templates:
  imports: from streamcodec.gnuradio import blocks as streamcodec_blocks
  make: streamcodec_blocks.Decoder(${profile}, "${type}", ${noise_variance}, ${threads})

documentation: |-
  Decodes samples that start at a frame's first sample and have the encoder's scale and phase.
  A noise variance of None has it estimated. Bytes that fail their check are left out: the gap is
  logged, and the next byte is tagged missing_bytes.
