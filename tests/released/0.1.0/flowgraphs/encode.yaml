# Any file to code samples. `streamcodec encode` runs this.
params: {input: "-", output: "-", profile: block-1, sink: raw_sink}
blocks:
  source: {type: file_source, path: $input, profile: $profile}
  outer:  {type: rs_encoder}
  inner:  {type: sparc_encoder}
  sink:   {type: $sink, path: $output, whole: true}
connect:
  - source >> outer >> inner >> sink
