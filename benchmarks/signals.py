"""Tone, noise, add, mixer and a 101-tap filter on complex samples, beside GNU Radio's blocks.

GNU Radio's fast noise source replays a short table, and its FFT filter is another way to the same
result. Ours draws every sample.
"""

from streamcodec import Flowgraph, blocks

from .common import best_seconds, gnu_radio_seconds, header, row

SAMPLES = 10**8
CHAIN = """
tone = analog.sig_source_c(48000, analog.GR_COS_WAVE, 1000, 1)
noise, add = analog.{noise}(analog.GR_GAUSSIAN, 1, 0), blocks.add_cc()
taps = filter.firdes.low_pass(1, 48000, 4000, 1145)
assert len(taps) == 101
rest = blocks.rotator_cc(-0.1), filter.{filter}(1, taps), blocks.null_sink(8)
graph.connect(tone, blocks.head(8, {samples}), add, *rest)
graph.connect(noise, (add, 1))
"""
THEIRS = {
    "the like blocks": {"noise": "noise_source_c", "filter": "fir_filter_ccf"},
    "fast noise": {"noise": "fastnoise_source_c", "filter": "fir_filter_ccf"},
    "fast noise and FFT filter": {"noise": "fastnoise_source_c", "filter": "fft_filter_ccf"},
}


def chain(samples):
    tone, add = blocks.ToneSource(item="complex", samples=samples), blocks.Add()
    rest = blocks.Mixer(frequency=-764) >> blocks.FirFilter(high=4000) >> blocks.NullSink()
    return Flowgraph(tone >> add >> rest, blocks.NoiseSource(item="complex") >> add.second)


def main(options):
    chain(1).run()  # loads the kernels
    header("GNU Radio with", "MS/s", "streamcodec", "ratio")
    for name, parts in THEIRS.items():
        (ours,) = best_seconds(chain(SAMPLES).run)
        peer = gnu_radio_seconds(CHAIN.format(samples=SAMPLES, **parts))
        row(name, SAMPLES / peer / 1e6, SAMPLES / ours / 1e6, peer / ours)
