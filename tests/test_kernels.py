"""Each kernel against its statement in reference.py. Reed-Solomon's are held to reedsolo."""

import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import hadamard

from streamcodec import Codec
from streamcodec.codes.sparc.calibration import Fit
from streamcodec.codes.sparc.layered import _messages
from streamcodec.kernels import checks, frame, noise, resample, subsampled
from streamcodec.kernels.bits import regroup
from streamcodec.kernels.hadamard import hadamard as transform
from streamcodec.kernels.jit import kernel
from streamcodec.kernels.tile import Beliefs
from streamcodec.support.arrays import aligned_floats

SEEDS = st.integers(0, 2**32)
SHAPES = {"allocation": "constant"}, {"allocation": "exponential"}, {"window": 80, "growth": 1}
CODES = st.fixed_dictionaries(
    {
        "sections": st.integers(1, 50),
        "section_size": st.sampled_from([2, 8, 32, 64, 128, 256, 512]),
        "samples": st.integers(200, 600),
        "snr": st.sampled_from([0.5, 3, 30]),
        "seed": SEEDS,
    }
).flatmap(lambda sizes: st.sampled_from([sizes | shape for shape in SHAPES]))


@kernel
def run_transform(x, rows):
    transform(x, rows)


@kernel
def run_initialise(layout, beliefs, state):
    frame.initialise(layout, beliefs, state)


@kernel
def run_measure_noise(beliefs, state, start, end):
    return frame.measure_noise(beliefs, state, start, end)


@kernel
def run_step(layout, beliefs, state, tile, damping):
    frame.step(layout, beliefs, state, tile, 0, damping)


@kernel
def run_check_sweep(layout, beliefs, state, graph, messages, first, damping):
    checks.sweep_with_checks(layout, beliefs, state, graph, messages, 0, first, damping)


def initialised(codec, samples, variance, floor):
    """The decoder's state before its first step."""
    layout, tiles, size = codec.dictionary.layout, codec.dictionary.tiles, len(samples)
    tile = layout.chips * 16
    beliefs = Beliefs(*aligned_floats(size, size, tiles * tile, tile, tile))
    beliefs.estimate[:] = 0
    given = samples.astype("f4"), np.full(size, variance, "f4"), float(floor)
    decisions = np.zeros(16 * tiles, "u2"), np.zeros(16 * tiles, "f4")
    schedule = np.zeros(tiles), *np.zeros((2, tiles), "i8")
    state = frame.Frame(*given, *decisions, *schedule, np.zeros((0, 1), "f4"), np.zeros(0, "f4"))
    run_initialise(layout, beliefs, state)
    return beliefs, state


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


@pytest.mark.parametrize("rows", [2**power for power in range(12)])
def test_hadamard(rows):
    x = np.random.default_rng(rows).normal(size=(rows, 16)).astype("f4")
    expected = hadamard(rows) @ x
    run_transform(x.ravel(), rows)
    np.testing.assert_allclose(x, expected, atol=1e-4)


@given(CODES)
def test_spreading(code):
    dictionary, rng = Codec(code).dictionary, np.random.default_rng(code["seed"])
    layout, columns = dictionary.layout, reference.spread_columns(dictionary.layout)
    symbols = rng.integers(0, code["section_size"], code["sections"], "u2")
    positive = columns[:, : layout.choices]
    weights, samples = rng.normal(size=positive.shape[:2]), rng.normal(size=code["samples"])
    for found, expected in [
        (dictionary.superpose(symbols[None])[0], columns[range(len(symbols)), symbols].sum(axis=0)),
        (dictionary.combine(weights[None])[0], np.tensordot(weights, positive)),
        (dictionary.correlate(samples[None])[0], positive @ samples),
        (layout.power, reference.chip_power(layout)),
    ]:
        np.testing.assert_allclose(found, expected, atol=2e-4)


@given(st.integers(4, 10), st.integers(1, 16), SEEDS)
def test_subsampled(bits, count, seed):
    rng, order16 = np.random.default_rng(seed), hadamard(16, "f4").ravel()
    picks = rng.choice(2**bits, count, replace=False)
    spectra, samples = (rng.normal(size=(2, size)).astype("f4") for size in (2**bits, count))
    forward, backward, rows = 0 * samples, 0 * spectra, hadamard(2**bits)[picks]
    subsampled.forward(picks, order16, spectra.copy(), forward)
    subsampled.backward(picks, order16, samples, backward)
    np.testing.assert_allclose(forward, spectra @ rows.T, atol=1e-4)
    np.testing.assert_allclose(backward, samples @ rows, atol=1e-4)


@given(CODES, st.floats(0.3, 1))
def test_tile_step(code, damping):
    """Three sweeps, each step from the kernel's own state. Its exp is only right within 4%."""
    codec, rng = Codec(code), np.random.default_rng(code["seed"])
    layout, floor = codec.dictionary.layout, 1 / code["snr"]
    sent = codec.superpose(rng.integers(0, code["section_size"], (1, code["sections"])))[0]
    beliefs, state = initialised(codec, rng.normal(sent, floor**0.5), floor, floor)
    estimates = beliefs.estimate.reshape(-1, layout.chips, 16)
    for tile in [*range(len(estimates))] * 3:
        before = beliefs.residual, beliefs.variance, estimates[tile].astype(float)
        weights, new, residual, variance = reference.tile_step(
            layout, tile, *before, floor, damping
        )
        run_step(layout, beliefs, state, tile, damping)
        lanes = np.arange(min(16, layout.sections - 16 * tile))
        symbols, certainty = (part[16 * tile + lanes] for part in (state.symbols, state.certainty))
        chosen, opposite = weights[symbols, lanes], weights[symbols ^ layout.choices, lanes]
        np.testing.assert_allclose(chosen, weights.max(axis=0)[lanes], rtol=0.01)
        np.testing.assert_allclose(certainty, chosen - opposite, atol=0.03)
        size = rms(reference.chips(layout, tile)[1])
        assert rms(estimates[tile] - new) < 0.03 * size
        assert rms(beliefs.residual - residual) < 0.02
        assert rms(beliefs.variance - variance) < 0.03


@pytest.mark.parametrize(("count", "damping"), [(32, 1.0), (48, 0.8)])
def test_sweeps_with_checks(count, damping):
    codec = Codec({"sections": 80, "checks": count, "samples": 1200, "snr": 0.75, "slope": 0})
    layout, graph, rng = codec.dictionary.layout, codec.outer.checks.graph, np.random.default_rng(0)
    samples = rng.normal(codec.encode(rng.integers(0, 256, (1, codec.payload_bytes)))[0], 1.3)
    beliefs, state = initialised(codec, samples, 1.7, 1.7)
    messages, sent, sureness = _messages(5, count), np.full((80, 2, 256), 1 / 256), []
    for sweep in range(2):
        estimates = beliefs.estimate.reshape(5, -1, 16).astype(float)
        weights, residual, _, _, sent = reference.check_sweep(
            layout, graph, beliefs.residual, beliefs.variance, estimates, sent, 1.7, damping
        )
        run_check_sweep(layout, beliefs, state, graph, messages, sweep == 0, damping)
        assert rms(state.certainty - weights[range(80), state.symbols]) < 0.015
        assert rms(state.certainty - weights.max(axis=1)) < 0.015
        assert rms(beliefs.residual - residual) < 0.02
        sureness.append(state.certainty.mean())
    assert 0.2 < sureness[0] < sureness[1] - 0.03  # so the checks had something to say


@given(SEEDS, st.integers(16, 2000), st.floats(1e-4, 10), st.sampled_from([0, 0.02, 0.5]))
def test_noise_floor_start_noise_measure_and_fit(seed, size, design, erased):
    rng, codec = np.random.default_rng(seed), Codec({"sections": 20, "samples": size, "snr": 1})
    variance = design * rng.choice([0.1, 1]) * 10 ** rng.uniform(-2, rng.uniform(-1, 1), size)
    variance = np.where(rng.random(size) < erased, np.inf, variance).astype("f4")
    floor = frame.noise_floor(variance, design)
    assert floor == pytest.approx(reference.noise_floor(variance, design))

    samples = rng.normal(0, rng.uniform(0.5, 3), size).astype("f4")
    samples[1:4] = np.nan, np.inf, 1e9
    beliefs, state = initialised(codec, samples, variance, floor)
    expected = reference.initialise(codec.dictionary.layout, samples, variance, floor)
    np.testing.assert_allclose(beliefs[:2], expected, rtol=1e-6)

    start = rng.integers(0, size - 15)
    whole = slice(start, size - (size - start) % 16)
    expected = reference.measure_noise(beliefs.residual[whole], beliefs.variance[whole], floor)
    assert run_measure_noise(beliefs, state, start, size) == pytest.approx(expected, rel=1e-4)

    run_step(codec.dictionary.layout, beliefs, state, 0, 1.0)
    y, v, r, predicted = (part[: size - size % 16] for part in (samples, variance, *beliefs[:2]))
    expected = reference.fit_sums(y, v, floor, r, predicted)
    assert Fit.of(samples, variance, floor, *beliefs[:2]) == pytest.approx(expected, 1e-3, 1e-3)


@given(SEEDS, st.integers(1, 16), st.integers(1, 16), st.integers(0, 40), st.integers(0, 40))
def test_bits(seed, source_bits, bits, length, count):
    source = np.random.default_rng(seed).integers(0, 2**source_bits, length)
    expected = reference.regroup(source, source_bits, count, bits)
    assert regroup(source[None], source_bits, count, bits)[0].tolist() == expected.tolist()


@given(st.integers(0, 2**64 - 1), st.integers(0, 2**40), st.integers(1, 300))
def test_noise(key, number, count):
    words, (clean, noisy) = np.empty((1, count), "u8"), np.ones((2, 1, count), "f4")
    noise.fill_random(np.uint64(key), np.array([number]), words)
    noise.add_noise(np.uint64(key), np.array([number]), np.float32(0.5), clean, noisy)
    assert (words[0] == reference.random_words(key, number, count)).all()
    np.testing.assert_allclose(noisy[0], 1 + reference.normals(key, number, count) / 2, atol=2e-4)


@given(SEEDS, st.integers(60, 200), st.lists(st.floats(-5, 205) | st.integers(25, 175)))
def test_resample(seed, length, instants):
    rng, out = np.random.default_rng(seed), np.empty(len(instants), "f4")
    table = rng.normal(size=(resample.PHASES + 1, resample.TAPS)).astype("f4")
    signal = rng.normal(size=length).astype("f4")
    resample.interpolate(table.ravel(), signal, np.array(instants, float), out)
    expected = [reference.interpolate(table, signal, instant) for instant in instants]
    np.testing.assert_allclose(out, expected, atol=1e-4)


def double(value):
    return 2 * value


DAMAGES = {
    "empty": lambda content: b"",
    "cut short": lambda content: content[: len(content) // 2],
    "zeros": lambda content: bytes(len(content)),
    "one bit": lambda content: content[:-99] + bytes([content[-99] ^ 1]) + content[-98:],
}


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_cache_file_is_compiled_again_and_mended(damage, suffix, tmp_path, monkeypatch):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))

    def compilations():
        monkeypatch.setattr(double, "__qualname__", "double")
        compiled = kernel(double)
        assert compiled(21) == 42
        return compiled.stats.cache_misses.total()

    assert [compilations(), compilations()] == [1, 0]
    (path,) = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(DAMAGES[damage](path.read_bytes()))
    assert [compilations(), compilations()] == [1, 0]
