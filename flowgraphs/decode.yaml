# Code samples back to the file. `streamcodec decode` runs this.
params: {input: "-", output: "-", profile: null, source: raw_source}
blocks:
  source:  {type: $source, path: $input, tolerant: true}  # the frames' CRCs vouch for the file
  frames:  {type: framer, profile: $profile, warn: false}  # the sink says what is missing
  soft:    {type: soft_decoder}
  correct: {type: rs_decoder}
  sink:    {type: file_sink, path: $output}
connect:
  - source >> frames >> soft >> correct >> sink
