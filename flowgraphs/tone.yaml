# A first lesson: a complex tone in noise, moved down in frequency and filtered. It draws the
# spectrum before and after.
params: {frequency: 5000, noise: 1, shift: -8000, cutoff: 6000, samples: 480000, seed: 0}
blocks:
  tone:   {type: tone_source, item: complex, sample_rate: 48000, frequency: $frequency}
  noise:  {type: noise_source, item: complex, amplitude: $noise, seed: $seed}
  add:    add
  head:   {type: head, count: $samples}
  mixer:  {type: mixer, frequency: $shift}
  filter: {type: fir_filter, taps: 101, high: $cutoff}
  before: {type: spectrum_sink, path: tone_in_noise.png, title: A $frequency Hz tone in white noise}
  after:  {type: spectrum_sink, path: tone_filtered.png, title: Shifted by $shift Hz and cut off at $cutoff Hz}
connect:
  - tone >> add >> head >> mixer >> filter >> after
  - noise >> add.second
  - head >> before
