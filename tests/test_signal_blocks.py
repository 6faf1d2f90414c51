"""The signal blocks, against NumPy and scipy, and against GNU Radio's on the same input."""

import threading
from collections.abc import Iterator

import gnu_radio
import numpy as np
import pytest
from helpers import need
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, stats

from streamcodec import Block, Flowgraph, InputError, Signal, blocks
from streamcodec.runtime import BlockError
from streamcodec.testing import run_block

RNG = np.random.default_rng(0)
COUNT, RATE = 6000, 48_000
INPUTS = {
    "f": RNG.normal(size=(2, COUNT)).astype("f4"),
    "c": RNG.normal(size=(2, 2 * COUNT)).astype("f4").view("c8"),
}
ITEMS = {"f": "float", "c": "complex"}
TAPS = RNG.normal(size=37).round(3)
# Ours, and GNU Radio's with {t} for its letter of the type.
PAIRS = {
    "add": (blocks.Add(), "blocks.add_{t}{t}()"),
    "multiply": (blocks.Multiply(), "blocks.multiply_{t}{t}()"),
    "gain": (blocks.Gain(factor=-0.3), "blocks.multiply_const_{t}{t}(-0.3)"),
    "delay": (blocks.Delay(samples=77), "blocks.delay(size, 77)"),
    "agc": (blocks.Agc(rate=0.01, reference=0.5), "analog.agc_{t}{t}(0.01, 0.5, 1)"),
    "taps": (blocks.FirFilter(taps=TAPS), f"filter.fir_filter_{{t}}{{t}}f(1, {TAPS.tolist()})"),
    "decimation": (
        blocks.FirFilter(taps=TAPS, decimation=3),
        f"filter.fir_filter_{{t}}{{t}}f(3, {TAPS.tolist()})",
    ),
    "complex taps": (
        blocks.FirFilter(taps=[1, 2j, -0.5 + 1j]),
        "filter.fir_filter_{t}cc(1, [1, 2j, -0.5 + 1j])",
    ),
    "low-pass": (
        blocks.FirFilter(high=4000),
        "filter.fir_filter_{t}{t}f(1, filter.firdes.low_pass(1, 48000, 4000, 1145))",
    ),
    "mixer": (
        blocks.Mixer(frequency=-1234.5),
        "filter.freq_xlating_fir_filter_{t}cf(1, [1], 1234.5, 48000)",
    ),
}
SCRIPT = f"""
from gnuradio import filter
outputs = {{}}
def run(name, block, sources):
    is_complex = block.output_signature().sizeof_stream_item(0) == 8
    graph, sink = gr.top_block(), blocks.vector_sink_c() if is_complex else blocks.vector_sink_f()
    for port, source in enumerate(sources):
        graph.connect(source, (block, port))
    graph.connect(block, blocks.head(8 if is_complex else 4, {COUNT} * 3), sink)
    graph.run()
    outputs[name] = np.array(sink.data())
for t, size in ("f", 4), ("c", 8):
    rows = np.load("inputs.npz")[t]
    def sources(count=1):
        return [getattr(blocks, "vector_source_" + t)(row.tolist()) for row in rows[:count]]
    for name, text in { {name: pair[1] for name, pair in PAIRS.items()} }.items():
        run(name + t, eval(text.format(t=t)), sources(1 + (name in ("add", "multiply"))))
    tone = getattr(analog, "sig_source_" + t)(48000, analog.GR_COS_WAVE, 1234.5, 2, 0, 0.7)
    run("tone" + t, tone, [])
    run("noise" + t, getattr(analog, "noise_source_" + t)(analog.GR_GAUSSIAN, 0.5, 1), [])
    taps = filter.firdes.low_pass(3, 3, 0.48, 0.02, 4, 9)
    resampler = getattr(filter, f"rational_resampler_{{t}}{{t}}f")(3, 1, taps)
    run("resampler" + t, resampler, [getattr(blocks, "vector_source_" + t)(
        np.load("inputs.npz")["smooth" + t].tolist())])
np.savez("outputs.npz", **outputs)
"""
SMOOTH = {
    t: signal.lfilter(signal.firwin(201, 0.6, window=("kaiser", 10)), 1, rows[0]).astype(rows.dtype)
    for t, rows in INPUTS.items()
}


@pytest.fixture(scope="module")
def theirs(tmp_path_factory):
    need(gnu_radio.PYTHON.exists(), "GNU Radio: see .ci/run")
    folder = tmp_path_factory.mktemp("gnu_radio")
    np.savez(folder / "inputs.npz", **INPUTS, **{f"smooth{t}": row for t, row in SMOOTH.items()})
    gnu_radio.output(gnu_radio.start(f"import os; os.chdir({str(folder)!r})\n{SCRIPT}"))
    return dict(np.load(folder / "outputs.npz"))


def ours(block, *rows, batch=None, rate=RATE):
    signals = (Signal(values=np.asarray(row), sample_rate=rate) for row in rows)
    return run_block(block, *signals, batch=batch)


@pytest.mark.parametrize("kind", ITEMS)
@pytest.mark.parametrize("name", PAIRS)
def test_blocks_agree_with_gnu_radios_whole_and_in_odd_batches(theirs, name, kind):
    block, expected = PAIRS[name][0], theirs[name + kind]
    whole = ours(block, *INPUTS[kind]).values
    # GNU Radio leaves out an unaligned tail, and its oscillator's phase has only 24 bits.
    assert len(whole) - 100 < len(expected) <= len(whole)
    assert whole[: len(expected)] == pytest.approx(expected, abs=1e-3 if name == "mixer" else 2e-5)
    for batch in 7, 1013:
        assert (ours(block, *INPUTS[kind], batch=batch).values == whole).all()


@pytest.mark.parametrize("kind", ITEMS)
def test_sources_and_the_resampler_agree_with_gnu_radios(theirs, kind):
    common = {"item": ITEMS[kind], "samples": 3 * COUNT, "batch": 1013}
    tone = run_block(blocks.ToneSource(frequency=1234.5, amplitude=2, phase=0.7, **common))
    assert tone.values == pytest.approx(theirs["tone" + kind], abs=1e-3)
    noise, other = (
        run_block(blocks.NoiseSource(amplitude=0.5, **common)).values,
        theirs["noise" + kind],
    )
    for part in np.real, np.imag, np.abs:
        assert stats.ks_2samp(part(noise), part(other)).pvalue > 0.001
    expected = theirs["resampler" + kind][:16_000]
    for batch in None, 7, 1013:
        result = ours(blocks.Resampler(sample_rate=3 * RATE), SMOOTH[kind], batch=batch)
        assert (len(result), result.sample_rate) == (3 * COUNT, 3 * RATE)
        assert result.values[:17_000:3] == pytest.approx(SMOOTH[kind][:5667], abs=1e-3)
        # Theirs begins only once its filter is full.
        first = abs(signal.correlate(result.values, expected, "valid")).argmax()
        assert result.values[first:][:16_000] == pytest.approx(expected, abs=2e-3)


@given(st.floats(-1e5, 1e5), st.floats(-7, 7), st.integers(1, 500))
def test_a_tone_is_exact_in_any_batches(frequency, phase, batch):
    settings = {"frequency": frequency, "phase": phase, "samples": 900, "item": "complex"}
    values = run_block(blocks.ToneSource(**settings, batch=batch)).values
    expected = np.exp(1j * (2 * np.pi * frequency / RATE * np.arange(900) + phase))
    assert values == pytest.approx(expected, abs=3e-6)
    assert (values == run_block(blocks.ToneSource(**settings)).values).all()


@given(st.integers(1, 3000), st.sampled_from(list(ITEMS.values())))
def test_noise_depends_on_the_seed_and_not_on_batches(batch, item):
    def noise(**settings):
        return run_block(blocks.NoiseSource(samples=3000, item=item, **settings)).values

    assert (noise(batch=batch) == noise()).all()
    assert abs(np.vdot(noise(seed=1), noise())) < 250
    assert abs(np.vdot(noise()[512:], noise()[:-512])) < 250


@given(
    st.integers(1, 200),
    st.integers(1, 400),
    st.integers(1, 5),
    st.booleans(),
    st.sampled_from("fc"),
)
def test_a_filter_is_scipys(count, batch, decimation, complex_taps, kind):
    taps, row = INPUTS["c" if complex_taps else "f"][1, :count], INPUTS[kind][0, :400]
    got = ours(blocks.FirFilter(taps=taps, decimation=decimation), row, batch=batch)
    assert got.values == pytest.approx(signal.lfilter(taps, 1, row)[::decimation], abs=1e-4)
    assert got.sample_rate == RATE / decimation


@pytest.mark.parametrize(
    ("band", "passed"),
    [
        ({"high": 4000}, [-2000, 2000]),
        ({"low": 4000}, [-12_000, -6000, 6000, 12_000]),
        ({"low": 4000, "high": 8000}, [-6000, 6000]),
        ({"low": -8000, "high": -4000}, [-6000]),
        ({"low": -8000, "high": 4000}, [-6000, -2000, 2000]),
    ],
)
def test_a_designed_filter_passes_its_band(band, passed):
    taps = ours(blocks.FirFilter(**band), np.eye(1, 101, dtype="f4")[0]).values
    hertz = np.array([-12_000, -6000, -2000, 2000, 6000, 12_000])
    response = abs(signal.freqz(taps, worN=hertz, fs=RATE)[1])
    assert response == pytest.approx(np.isin(hertz, passed).astype(float), abs=0.01)


def test_the_gain_control_settles_even_on_a_huge_or_broken_signal():
    row = np.r_[np.full(50, 3e4), np.nan, np.inf, np.full(50, 3e4), np.full(9000, 0.1)].astype("f4")
    values = ours(blocks.Agc(rate=0.01), row).values
    assert values[[49, 101, -1]] == pytest.approx(1, abs=0.001)


def test_parts_are_split_and_put_together():
    row, split, join = INPUTS["c"][0], blocks.ComplexToReal(), blocks.RealToComplex()
    swap = blocks.ArraySource(values=row) >> split.imaginary >> join >> blocks.ArraySink()
    got = Flowgraph(swap, split.real >> join.imaginary).run()["array_sink"].values
    assert (got == row.imag + 1j * row.real).all()
    assert (ours(join, row.real).values == row.real).all()


def test_settings_change_without_a_jump_and_bad_ones_leave_the_graph_running():
    source, sink = blocks.QueueSource(sample_rate=8), blocks.QueueSink()
    mixer, fir, delay = (
        blocks.Mixer(frequency=1),
        blocks.FirFilter(taps=[1]),
        blocks.Delay(samples=0),
    )
    with Flowgraph(source >> mixer >> fir >> delay >> sink).start() as run:

        def eighths(count, got):
            source.put(np.ones(count))
            values = np.concatenate([sink.get(60).values for _ in range(got)])
            return [round(np.angle(v) * 4 / np.pi) % 8 if v else None for v in values]

        assert eighths(3, 1) == [0, 1, 2]
        run.set(mixer, frequency=2)
        assert eighths(2, 1) == [3, 5]
        with pytest.raises(InputError, match=r"'fir_filter': the band must end below .* 4 Hz"):
            run.set(fir, taps=9, high=5)
        run.set(fir, taps=[-1])
        run.set(delay, samples=2)
        assert eighths(1, 2) == [None, None, 3]
        run.set(delay, samples=1)
        assert eighths(2, 1) == [7]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: blocks.FirFilter(), "either a list of taps"),
        (lambda: blocks.FirFilter(taps=[1], high=0.1), "either a list of taps"),
        (lambda: blocks.FirFilter(taps=[1, "x"]), "finite numbers"),
        (lambda: blocks.FirFilter(taps=[]), "finite numbers"),
        (lambda: blocks.FirFilter(taps=10**9, high=0.1), "1 to 65536"),
        (lambda: blocks.FirFilter(low=0.2, high=0.1), "below `high`"),
        (lambda: blocks.FirFilter(low=0.2, taps=10), "odd number"),
        (lambda: blocks.FirFilter(high=4000), "has no sample rate"),
        (lambda: blocks.Mixer(frequency=4000), "has no sample rate"),
        (lambda: blocks.Resampler(sample_rate=4000), "has no sample rate"),
        (lambda: blocks.Resampler(), "one of sample_rate, ratio"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises((InputError, BlockError), match=message):
        ours(make(), np.ones(9, "f4"), rate=None)


def test_decimation_keeps_its_place_across_gaps():
    class Gappy(Block):
        def process(self) -> Iterator[Signal]:
            for first in range(3, 800, 8):
                yield Signal(values=np.arange(first, first + 5, dtype="f4"), skipped=3)

    sink = blocks.QueueSink(capacity=200)
    Flowgraph(Gappy() >> blocks.FirFilter(taps=[1], decimation=3) >> sink).run()
    assert {(piece.values[0] - 3 * piece.start, piece.values[0] % 3) for piece in sink} == {(0, 0)}


def test_a_mixer_refuses_hertz_for_a_running_signal_that_has_no_rate():
    mixer, sink = blocks.Mixer(frequency=0.1), blocks.QueueSink()
    with Flowgraph(blocks.NullSource() >> mixer >> sink).start() as run:
        sink.get(60)
        with pytest.raises(InputError, match="'mixer': the signal has no sample rate"):
            run.set(mixer, frequency=1000)


def test_a_filter_takes_a_spare_core_and_gives_the_same_samples():
    threads_used = []

    class Noted(blocks.FirFilter):
        def process(self, signal: Signal) -> Signal:
            threads_used[-1].add(threading.get_ident())
            return super().process(signal)

    def filtered(threads):
        threads_used.append(set())
        noise = blocks.NoiseSource(samples=50_000, batch=1013)
        graph = Flowgraph(noise >> Noted(high=0.2) >> Noted(low=0.01) >> blocks.ArraySink())
        return graph.run(threads)["array_sink"].values

    assert filtered(1).tobytes() == filtered(2).tobytes()
    assert list(map(len, threads_used)) == [1, 2]
