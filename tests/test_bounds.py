"""No kernel reads or writes out of bounds, for any code that validation accepts."""

import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from streamcodec import Code, Codec, InputError
from streamcodec.codes.sparc.trace import Recorder
from streamcodec.dsp.interpolation import sample_at
from streamcodec.dsp.oscillator import product
from streamcodec.kernels.hadamard import hadamard
from streamcodec.kernels.jit import kernel

CHECKED = bool(os.environ.get("NUMBA_BOUNDSCHECK"))
# Those of test_signal_blocks.py that reach the oscillator's and the filters' kernels.
SIGNAL_TESTS = [
    "a_tone_is_exact_in_any_batches",
    "a_filter_is_scipys",
    "the_gain_control_settles_even_on_a_huge_or_broken_signal",
]

SIZES = {
    "sections": st.integers(1, 400),
    "section_size": st.sampled_from([2, 4, 16, 32, 64, 512, 4096]),
}
COMMON = {
    "samples": st.integers(16, 100) | st.integers(16, 6000),
    "snr": st.sampled_from([1e-4, 1, 30, 1e12]),
    "seed": st.integers(0, 2**64 - 1),
    "allocation": st.sampled_from(["constant", "exponential", "iterative"]),
}
OUTER = {
    "parity": st.integers(0, 3) | st.integers(0, 70),
    "interleave": st.sampled_from([1, 1, 2, 64]),
}
WAVE = {
    "allocation": st.none(),
    "window": st.integers(64, 80) | st.integers(64, 3000),
    "growth": st.floats(0, 10),
    "overhang": st.floats(0, 1),
}
CHECKS = {
    "sections": st.integers(3, 40).map(lambda n: 16 * n),
    "checks": st.sampled_from([32, 48, 160]),
}
FAMILIES = {
    "block": COMMON | SIZES | OUTER,
    "coupled": COMMON | SIZES | OUTER | WAVE,
    "packet": COMMON | CHECKS,
    "hadamard": COMMON
    | SIZES
    | {"dictionary": st.just("hadamard"), "sections": st.integers(1, 20)},
}


@pytest.mark.parametrize("family", FAMILIES)
@settings(max_examples=100 if CHECKED else 15)
@given(data=st.data())
def test_any_code_takes_any_samples(family, data):
    try:
        code = Code(**data.draw(st.fixed_dictionaries(FAMILIES[family])))
    except InputError:
        assume(False)
    codec, rng = Codec(code), np.random.default_rng(code.seed)
    samples = codec.superpose(rng.integers(0, code.section_size, (3, code.sections)))
    if code.payload_bytes:
        samples[0] = codec.encode(rng.integers(0, 256, (1, code.payload_bytes)))
    samples[2] = np.frombuffer(rng.bytes(4 * code.frame_samples), np.float32)
    variance = rng.choice([0, 1e-40, 1e-3, 1e5, np.inf, np.nan], samples.shape)
    small = not code.window and code.section_size <= 64
    for told, name in (None, "auto"), (variance, "auto"), (None, "amp" if small else "auto"):
        recorder = Recorder(3, codec.dictionary.power)
        symbols, certainty = codec.decide(samples, told, name, recorder)
        assert symbols.max() < code.section_size
        assert ((certainty >= 0) & (certainty <= 1)).all()
        if code.payload_bytes:
            assert not codec.outer.decode(symbols, certainty)[1][2]


@given(st.integers(0, 70))
def test_complex_signals_of_any_length_multiply(length):
    left, right = np.random.default_rng(length).normal(size=(2, 2 * length)).astype("f4").view("c8")
    np.testing.assert_allclose(product(left, right), left * right, atol=1e-5)


@given(st.integers(0, 200), st.lists(st.floats(-9, 209) | st.floats()))
def test_any_instants_can_be_sampled(length, instants):
    assert np.isfinite(sample_at(np.ones(length), np.array(instants))).all()


if CHECKED:

    def test_the_check_sees_a_vector_that_sticks_out():
        transform = kernel(lambda x: hadamard(x, 2))
        transform(np.zeros(32, np.float32))
        with pytest.raises(IndexError):
            transform(np.zeros(31, np.float32))

else:

    @pytest.mark.slow
    def test_with_every_access_checked_and_compiled_for_a_plain_processor(request):
        """The formats must not depend on the width of the registers either."""
        switches = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CPU_NAME": "generic"}
        others = [request.path.with_name(f"test_{name}.py") for name in ("formats", "reed_solomon")]
        signals = request.path.with_name("test_signal_blocks.py")
        others += [f"{signals}::test_{name}" for name in SIGNAL_TESTS]
        command = [sys.executable, "-m", "pytest", "-qx", "--tb=short", __file__, *others]
        done = subprocess.run(command, env=os.environ | switches, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout
