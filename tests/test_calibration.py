"""A wrong scale, sign or noise variance decodes as the right one does."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import SMALL, add_noise, batches, random_payloads
from hypothesis import given
from hypothesis import strategies as st

from streamcodec import Code, Codec, blocks, load_flowgraph
from streamcodec.codes.profiles import resolve
from streamcodec.codes.sparc.decoders import find_decoder
from streamcodec.codes.sparc.layered import Layered
from streamcodec.testing import check_block, run_block

COUPLED = Code(
    sections=12000,
    section_size=32,
    parity=44,
    rate=1.3,
    gap_db=3,
    window=3000,
    growth=2,
    overhang=0.5,
)
FAST_TRANSFORM = Code(
    sections=256, section_size=32, parity=16, rate=0.6, gap_db=5, dictionary="hadamard"
)
# A gain, and the factor on the encoder's variance that is stated (None for none).
MISTAKES = [
    (1, 2),
    (1, 1e9),
    (1, 1e-3),
    (-1, 1),
    (0.5, 1),
    (0.75, None),
    (0.98, 1),
    (1.1, None),
    (2, 4),
    (-5, None),
    (1e-6, 1),
    (-1e-6, 1e-12),
    (8000, 2 * 8000**2),
]


def lost(codec, payloads, samples, variance):
    result = codec.decode(samples, variance, threads=1)
    assert (result.payloads == payloads)[result.ok].all()
    return np.sum(~result.ok)


@pytest.fixture
def attempts(monkeypatch):
    """Grows by one for each frame that goes through the layered decoder."""
    seen, attempt = [], Layered.attempt

    def counted(self, context, frames, *rest):
        seen.extend(frames)
        return attempt(self, context, frames, *rest)

    monkeypatch.setattr(Layered, "attempt", counted)
    return seen


@pytest.mark.parametrize(
    "profile",
    ["block-0.25", "block-1", "block-4", "block-8", "packet-0.5", "packet-1.5", COUPLED],
    ids=str,
)
def test_every_mistake_decodes_at_the_design_gap(profile):
    codec = Codec(profile)
    payloads = random_payloads(codec, 2)
    samples, variance = add_noise(codec, codec.encode(payloads), codec.code.gap_db)
    for gain, factor in MISTAKES:
        stated = factor and factor * variance
        assert not lost(codec, payloads, gain * samples, stated), (gain, factor)


@pytest.mark.parametrize(
    ("profile", "gap", "frames"),
    [
        ("block-0.5", 2.5, 60),
        ("block-1", 1.35, 60),
        pytest.param("block-6", 5.85, 30, marks=pytest.mark.slow),
        pytest.param("packet-0.8", 0.95, 40, marks=pytest.mark.slow),
    ],
)
def test_mistakes_cost_few_frames_in_the_waterfall(profile, gap, frames):
    codec = Codec(profile)
    payloads = random_payloads(codec, frames)
    samples, variance = add_noise(codec, codec.encode(payloads), gap)
    right = lost(codec, payloads, samples, variance)
    assert 0 < right < frames / 2
    for gain, stated in (-1, variance), (1, 2 * variance), (-300, None):
        assert lost(codec, payloads, gain * samples, stated) <= right + frames // 10


@given(
    st.sampled_from(["block-0.5", "block-1.5", "block-6", "packet-1", SMALL, FAST_TRANSFORM]),
    st.floats(-6, 4) | st.floats(-0.7, 1),
    st.sampled_from([1, -1]),
    st.sampled_from([None, 0, 2]),
    st.sampled_from([1, 2, 0.01, 100]),
    st.sampled_from([1, 10, 60]),
)
def test_any_scale_with_any_variance(profile, exponent, sign, power, factor, spare_db):
    codec, gain = Codec(profile), sign * 10**exponent
    payloads = random_payloads(codec, 1)
    samples, variance = add_noise(codec, codec.encode(payloads), codec.code.gap_db + spare_db)
    stated = None if power is None else factor * variance * gain**power
    assert not lost(codec, payloads, gain * samples, stated)


@pytest.mark.parametrize("gain", [1, -0.6, 3, 1e-5, 5000])
@pytest.mark.parametrize("factor", [1e-3, 1, 4, "scaled"])
def test_uneven_variances_erasures_and_outliers_keep_their_meaning(gain, factor):
    codec, rng = Codec("block-1"), np.random.default_rng(0)
    payloads = random_payloads(codec, 3)
    variance = np.where(rng.random((3, codec.frame_samples)) < 0.04, 6.0, 0.12)
    samples = rng.normal(codec.encode(payloads), variance**0.5)
    samples[:, 5::300], samples[:, 6::300] = np.nan, 1e20
    samples[:, 7::300], variance[:, 7::300] = 4, np.inf
    stated = variance * (gain**2 if factor == "scaled" else factor)
    assert not lost(codec, payloads, gain * samples, stated)


def test_sixteen_bit_integers_decode():
    codec = Codec("block-8")
    payloads = random_payloads(codec, 2)
    assert not lost(codec, payloads, np.rint(6000 * codec.encode(payloads)).astype("i2"), None)


@pytest.mark.parametrize(
    "profile", ["block-0.25", "block-1", "block-6", "packet-1", COUPLED], ids=str
)
def test_frames_that_are_good_or_merely_too_noisy_are_decoded_once(profile, attempts):
    codec = Codec(profile)
    clean = codec.encode(random_payloads(codec, 3))
    for spare_db in 20, 0, -0.8, -3, -30:
        samples, variance = add_noise(codec, clean, codec.code.gap_db + spare_db)
        codec.decode(samples, variance)
        codec.decode(samples)
    for level in 0, 1e-3, 0.5, 1, 3:
        codec.decode(np.random.default_rng(0).normal(0, level, clean.shape))
    assert len(attempts) <= 3 * 15 + 1


def test_each_frame_has_its_own_scale_whatever_the_batches_and_threads():
    payloads, _, samples = batches(resolve("block-1"), 7)
    samples = run_block(blocks.Awgn(gap_db=2), samples)
    gains = np.array([1, -1, 0.5, 1e-4, 0, -2, 3000], "f4")[:, None]
    samples = replace(samples, values=gains * samples.values)
    check_block(blocks.SoftDecoder(trace=True), samples)
    decoded = run_block(blocks.RsDecoder(), run_block(blocks.SoftDecoder(), samples))
    assert (decoded.ok == (gains[:, 0] != 0)).all()
    assert (decoded.values == payloads.values)[decoded.ok].all()
    direct = Codec("block-1").decode(samples.values, samples.noise_variance, threads=2)
    np.testing.assert_equal((decoded.values, decoded.ok), tuple(direct))


@pytest.mark.parametrize("gain", [0.5, -1, 32767 / 6])
def test_a_scaled_file_decodes(gain):
    Path("in").write_bytes(data := np.random.default_rng(0).bytes(3000))
    load_flowgraph("encode", input="in", output="a.f32").run()
    (gain * np.fromfile("a.f32", "<f4")).tofile("b.f32")
    load_flowgraph("decode", input="b.f32", output="out").run()
    assert Path("out").read_bytes() == data


@pytest.mark.parametrize("decoder", ["amp", "cholesky", "oracle", "deterministic", "threshold"])
def test_the_thesiss_decoders_need_neither_variance_nor_scale(decoder):
    codec = Codec(
        Code(sections=256, section_size=32, samples=1400, snr=5, dictionary="hadamard", slope=1.2)
    )
    rng = np.random.default_rng(0)
    sent = rng.integers(0, 32, (6, 256), "u2")
    samples = rng.normal(codec.superpose(sent), 20**-0.5)

    def wrong(samples, variance):
        decided = codec.decide(samples, variance, find_decoder(decoder, sent=sent))
        return np.sum(decided.symbols != sent)

    right = wrong(samples, 1 / 20)
    assert right < sent.size / 4
    for gain, variance in (1, None), (1, 0.5), (-3, 9 / 20), (1e-4, None):
        assert wrong(gain * samples, variance) <= 1.3 * right + 8, (gain, variance)
