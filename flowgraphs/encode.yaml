# Any file to raw float32 code samples. `streamcodec encode` runs this.
params: {input: "-", output: "-", profile: block-1}
blocks:
  source: {type: file_source, path: $input, profile: $profile}
  outer:  {type: rs_encoder}
  inner:  {type: sparc_encoder}
  sink:   {type: raw_sink, path: $output}
connect:
  - source >> outer >> inner >> sink
