# Play random frames and record them at once. `streamcodec loopback` runs this.
params: {mode: room-10, frames: 2, seconds: 10, input: null, output: null, sample_rate: null}
blocks:
  source:     {type: bit_source, profile: $mode, frames: $frames, batch: 1}
  outer:      {type: rs_encoder}
  inner:      {type: sparc_encoder}
  modem:      {type: modulator, mode: $mode}
  speaker:    {type: sound_card_sink, device: $output, sample_rate: $sample_rate}
  microphone:
    type: sound_card_source
    device: $input
    sample_rate: $sample_rate
    seconds: $seconds
    all_channels: true
  link:       {type: demodulator}
  soft:       {type: soft_decoder}
  correct:    {type: rs_decoder}
  frames:     {type: crc_sink}
connect:
  - source >> outer >> inner >> modem >> speaker
  - microphone >> link >> soft >> correct >> frames
