import numpy as np
import pytest
from helpers import SMALL, add_noise, random_payloads
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.linalg import hadamard

from streamcodec import Code, Codec, InputError, theory
from streamcodec.codes.profiles import profile_names
from streamcodec.support import splitmix

BLOCK_PROFILES = [name for name in profile_names() if name.startswith("block")]


@pytest.fixture(scope="module")
def codec():
    return Codec("block-1")


@pytest.mark.parametrize("name", BLOCK_PROFILES)
def test_profile_has_its_rate_and_power_and_decodes_at_its_gap_and_above(name):
    codec = Codec(name)
    assert codec.code.true_rate >= float(name.split("-")[1])
    payloads = random_payloads(codec, 6)
    payloads[0], payloads[1] = 0, 0xAA
    samples = codec.encode(payloads)
    assert samples.dtype == np.float32
    assert np.mean(samples**2, axis=1) == pytest.approx(1, abs=0.07)
    gap = theory.gap_db(codec.code.design_snr, codec.code.true_rate)
    for extra in 0, 10, 60:
        noisy, variance = add_noise(codec, samples, gap + extra)
        for told in variance, None:
            result = codec.decode(noisy, told)
            assert result.ok.all()
            assert (result.payloads == payloads).all()


@given(st.integers(1, 12), st.integers(60, 300), st.integers(0, 12), st.integers(0, 2**64 - 1))
def test_spelled_out_codes_round_trip(bits, sections, parity, seed):
    size = {"sections": sections + 8 * parity, "section_size": 2**bits}
    codec = Codec({**size, "parity": parity, "rate": 0.1, "gap_db": 15, "seed": seed})
    payloads = random_payloads(codec, 2, seed)
    result = codec.decode(codec.encode(payloads))
    assert result.ok.all()
    assert (result.payloads == payloads).all()


def test_a_column_is_a_scattered_signed_hadamard_row():
    codec = Codec({"sections": 20, "section_size": 64, "samples": 90, "snr": 9})
    layout, expected = codec.dictionary.layout, np.zeros(90)
    symbols = np.random.default_rng(0).integers(0, 64, 20)
    columns = np.vstack([hadamard(32), -hadamard(32)])
    for section, symbol in enumerate(symbols):
        rows = slice(section // 16 * 32, section // 16 * 32 + 32)
        chips = columns[symbol] * layout.amplitude[rows] * layout.gain[section]
        np.add.at(expected, layout.offset[rows] + section % 16, chips)
    assert codec.superpose([symbols])[0] == pytest.approx(expected, abs=1e-5)


def test_section_errors_match_biorthogonal_signalling_at_a_low_rate():
    codec = Codec({"sections": 512, "section_size": 64, "samples": 400_000, "snr": 12 * 512 / 4e5})
    symbols = np.random.default_rng(0).integers(0, 64, (40, 512))
    samples, variance = codec.superpose(symbols), 1 / codec.code.design_snr
    samples += np.random.default_rng(1).normal(0, variance**0.5, samples.shape)
    decided, certainty = codec.decide(samples, variance)
    right = stats.norm.expect(lambda x: (2 * stats.norm.cdf(x) - 1) ** 31, loc=12**0.5, lb=0)
    assert np.mean(decided != symbols) == pytest.approx(1 - right, rel=0.08)
    assert np.mean(1 - certainty) == pytest.approx(1 - right, rel=0.08)


@pytest.mark.parametrize("fill", [0, 1, np.nan, np.inf, -np.inf, 1e38, 1e-42, "noise", "other"])
@pytest.mark.parametrize("variance", [None, 0, 1e-30, 1e30, np.inf])
def test_junk_is_never_ok(codec, fill, variance):
    shape = 2, codec.frame_samples
    if fill == "noise":
        fill = np.random.default_rng(0).normal(size=shape)
    elif fill == "other":
        fill = np.resize(Codec("block-0.5").encode(np.zeros((1, 1043), np.uint8)), shape)
    assert not codec.decode(np.full(shape, fill), variance).ok.any()


@pytest.mark.parametrize("mark", [np.nan, np.inf, 1e30, "variance"])
def test_a_few_bad_samples_count_as_erasures(codec, mark):
    payloads = random_payloads(codec, 8)
    samples, variance = add_noise(codec, codec.encode(payloads), 3.4)
    erased = np.random.default_rng(3).random(samples.shape) < 0.05
    samples[erased] = 3 if mark == "variance" else mark
    result = codec.decode(
        samples, np.where(erased, np.inf, variance) if mark == "variance" else None
    )
    assert result.ok.all()
    assert (result.payloads == payloads).all()


def test_a_variance_for_each_sample_is_used(codec):
    rng, samples = np.random.default_rng(0), codec.encode(random_payloads(codec, 4))
    variance = np.where(rng.random(samples.shape) < 0.04, 6.0, 0.12)
    samples += rng.normal(0, variance**0.5)
    assert codec.decode(samples, variance).ok.all()
    assert not codec.decode(samples, variance.mean()).ok.any()


def test_layout_type_and_threads_do_not_matter():
    codec = Codec(SMALL)
    payloads = random_payloads(codec, 9)
    samples = add_noise(codec, codec.encode(payloads), 3.5)[0]
    expected = codec.decode(samples, threads=1)
    assert 0 < expected.ok.sum() < 9
    read_only = np.frombuffer(b"x" + samples.tobytes(), "f4", offset=1).reshape(samples.shape)
    strided = np.repeat(samples, 2, axis=1)[:, ::2]
    for form in (
        samples.astype(">f8"),
        np.asfortranarray(samples),
        strided,
        read_only,
        samples.tolist(),
    ):
        np.testing.assert_equal(codec.decode(form, threads=3), expected)
    assert (codec.encode(np.asfortranarray(payloads, int)) == codec.encode(payloads)).all()
    assert codec.decode(codec.encode(payloads[:0])).payloads.shape == (0, codec.payload_bytes)


def test_bad_arrays_are_refused(codec):
    samples = np.zeros((2, codec.frame_samples))
    for call, message in [
        (lambda: codec.decode(samples[0]), "shape"),
        (lambda: codec.decode(samples[:, 1:]), "shape"),
        (lambda: codec.decode(samples + 0j), "real numbers"),
        (lambda: codec.decode(samples, -1), "zero or more"),
        (lambda: codec.decode(samples, np.nan), "zero or more"),
        (lambda: codec.decode(samples, samples[0]), "shape"),
        (lambda: codec.decode(samples, threads=0), "threads"),
        (lambda: codec.encode(np.full((1, codec.payload_bytes), 256)), "0 to 255"),
        (lambda: codec.encode(np.zeros((1, codec.payload_bytes))), "whole numbers"),
        (lambda: codec.encode([[1], [1, 2]]), "equal length"),
        (lambda: codec.superpose(np.full((1, codec.code.sections), 128)), "0 to 127"),
        (lambda: Codec("blok-1"), "Did you mean 'block-1'"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"section_size": 100}, "power of two"),
        ({"samples": 500}, "one of rate, samples"),
        ({"parity": 200}, "leave a section"),
        ({"sections": 10**9}, "less than or equal"),
        ({"sections": 60_000, "rate": 0.001}, "samples"),
        ({"levels": [[5, 0]]}, "covers 5 of 100"),
        ({"allocation": "constnat"}, "Did you mean 'constant'"),
        ({"gap_db": float("nan")}, "finite"),
    ],
)
def test_impossible_codes_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        Code(**{"sections": 100, "rate": 1, "gap_db": 3} | change)


def test_splitmix_gives_the_published_sequence():
    assert splitmix.stream(1234567, 2).tolist() == [6457827717110365317, 3203168211198807973]
