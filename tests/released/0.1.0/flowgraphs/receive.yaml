# Listen for a file. `streamcodec receive` runs this, and with --wav it puts a sound_file_source
# in place of `microphone`.
params:
  output: "-"
  patience: 15
  timeout: null
  microphone: {type: sound_card_source, all_channels: true}
blocks:
  microphone: $microphone
  link:       {type: demodulator, patience: $patience, timeout: $timeout}
  soft:       {type: soft_decoder}
  correct:    {type: rs_decoder}
  file:       {type: transfer_sink, path: $output}
connect:
  - microphone >> link >> soft >> correct >> file
