# Raw float32 code samples back to the file. `streamcodec decode` runs this.
params: {input: "-", output: "-", profile: block-1}
blocks:
  source:  {type: raw_source, path: $input}
  frames:  {type: framer, profile: $profile}
  soft:    {type: soft_decoder}
  correct: {type: rs_decoder}
  sink:    {type: file_sink, path: $output}
connect:
  - source >> frames >> soft >> correct >> sink
