# Play a file through the sound card. `streamcodec send` runs this, and with --wav it puts
# a sound_file_sink in place of `speaker`.
params:
  input: "-"
  mode: room-10
  repair: null
  repeat: 1
  lead_in: 0
  speaker: {type: sound_card_sink}
blocks:
  file:    {type: transfer_source, path: $input, mode: $mode, repair: $repair, repeat: $repeat}
  outer:   {type: rs_encoder}
  inner:   {type: sparc_encoder}
  modem:   {type: modulator, mode: $mode, lead_in: $lead_in}
  speaker: $speaker
connect:
  - file >> outer >> inner >> modem >> speaker
