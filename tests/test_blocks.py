import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import SMALL, batches
from scipy import stats

from streamcodec import Block, Code, Codec, Flowgraph, InputError, Samples, Signal, Symbols, blocks
from streamcodec.codes.profiles import resolve
from streamcodec.phy.modes import burst_shape, find_mode
from streamcodec.runtime.registry import installed_blocks
from streamcodec.testing import check_block, run_block

PAYLOADS, SYMBOLS, SAMPLES = batches()
SIGNAL = Signal(values=SAMPLES.values.ravel())
BURSTS = batches(burst_shape(find_mode("wire-20"), 5).code, 3)[2]
SOUND = run_block(blocks.Modulator(mode="wire-20"), BURSTS)

COMPLEX = Signal(values=SAMPLES.values.ravel()[:6000].view(np.complex64), sample_rate=48_000)

CONTRACTS = [
    (blocks.Add(), COMPLEX, SIGNAL),
    (blocks.Agc(rate=0.01), COMPLEX),
    (blocks.ArqReceiver(), PAYLOADS),
    (blocks.ArraySink(), PAYLOADS),
    (blocks.ArraySource(values=[1, 2j]),),
    (blocks.ComplexToReal(), COMPLEX),
    (blocks.Delay(samples=3), COMPLEX),
    (blocks.FirFilter(low=-900, high=5000, decimation=2), COMPLEX),
    (blocks.Mixer(frequency=-77), COMPLEX),
    (blocks.Multiply(), COMPLEX, COMPLEX),
    (blocks.NoiseSource(samples=9),),
    (blocks.RealToComplex(), SIGNAL, SIGNAL),
    (blocks.Resampler(sample_rate=44_100), COMPLEX),
    (blocks.ToneSource(samples=9),),
    (blocks.Awgn(snr_db=3), SAMPLES),
    (blocks.BerSink(), replace(PAYLOADS, values=PAYLOADS.values | 1), PAYLOADS),
    (blocks.BitSource(frames=3),),
    (
        blocks.AudioChannel(snr_db=9, rt60=0.1, ppm=200, dropouts=[(0.1, 0.3)], dropout_kind="cut"),
        SOUND,
    ),
    (blocks.CrcSink(), PAYLOADS),
    (blocks.Demodulator(), SOUND),
    (blocks.Modulator(mode="wire-20"), BURSTS),
    (blocks.SoundFileSink(path="out.wav"), SOUND),
    (blocks.BurstErasures(share=0.1, length=9), SAMPLES),
    (blocks.ImpulsiveNoise(probability=0.1), SAMPLES),
    (blocks.PamDemodulator(), SAMPLES),
    (blocks.PamModulator(bits=3), PAYLOADS),
    (blocks.Quantiser(bits=3), SAMPLES),
    (blocks.RayleighFading(block=7), SAMPLES),
    (blocks.SymbolErrors(probability=0.1), SYMBOLS),
    (blocks.SigmfSink(path="out.sigmf-meta", item="complex"), SIGNAL),
    (blocks.SpectrumSink(path="out.png"), SIGNAL),
    (blocks.WaterfallSink(path="out.png"), SAMPLES),
    (blocks.WaveSink(path="out.png"), run_block(blocks.SoftDecoder(trace=True), SAMPLES)),
    (blocks.Framer(profile=SMALL), SIGNAL),
    (blocks.Framer(profile=SMALL, skip=5), COMPLEX),
    (blocks.Deframer(item="complex", padding=3), SAMPLES),
    *(
        (channel, signal)
        for signal in (SIGNAL, COMPLEX)
        for channel in (
            blocks.Awgn(snr_db=3),
            blocks.BurstErasures(share=0.1, length=9),
            blocks.Clipper(level=1),
            blocks.ImpulsiveNoise(probability=0.1),
            blocks.Quantiser(bits=3),
            blocks.RayleighFading(block=7),
        )
    ),
    (blocks.Gain(factor=2), SAMPLES),
    (blocks.Head(count=5), SYMBOLS),
    (blocks.NullSink(), SIGNAL),
    (blocks.NullSource(samples=5),),
    (blocks.RawSink(path="out"), SAMPLES),
    (blocks.RsDecoder(), SYMBOLS),
    (blocks.RsEncoder(), PAYLOADS),
    (blocks.SectionSink(), replace(SYMBOLS, values=SYMBOLS.values | 1), SYMBOLS),
    (blocks.SoftDecoder(), SAMPLES),
    (blocks.SymbolSource(frames=3),),
    (blocks.TraceSink(), run_block(blocks.SoftDecoder(trace=True), SAMPLES)),
    (blocks.SparcEncoder(), SYMBOLS),
    (blocks.Throttle(sample_rate=1e9), SIGNAL),
]
# Blocks that need a file, a device or a peer have tests of their own.
TESTED_ELSEWHERE = {
    "arq_sender",
    "queue_sink",
    "queue_source",
    "file_sink",
    "file_source",
    "delay_sink",
    "sigmf_source",
    "zmq_sink",
    "zmq_source",
    "raw_source",
    "sound_card_sink",
    "sound_card_source",
    "sound_file_source",
    "transfer_sink",
    "transfer_source",
}


@pytest.mark.parametrize("case", CONTRACTS, ids=lambda case: case[0].type_name())
def test_contract(case):
    files = [case[0].path] if hasattr(case[0], "path") else []
    files += [path.with_suffix(".sigmf-data") for path in files if path.suffix == ".sigmf-meta"]
    check_block(*case, ignore=["seconds", "mbit_per_second"], files=files)


@pytest.mark.parametrize("sink", [blocks.SpectrumSink, blocks.WaterfallSink, blocks.WaveSink])
def test_a_plot_shows_its_input(sink):
    def drawn(gap_db):
        item = run_block(blocks.Awgn(gap_db=gap_db), SAMPLES)
        if sink is blocks.WaveSink:
            item = run_block(blocks.SoftDecoder(trace=True), item)
        run_block(sink(path="out.png"), item)
        return Path("out.png").read_bytes()

    assert drawn(0) != drawn(9)


def test_the_contract_catches_a_file_that_depends_on_batches():
    class KeepsTheLast(Block):
        def process(self, samples: Samples) -> None:
            samples.values.tofile("out")

    with pytest.raises(AssertionError, match="batches of 1"):
        check_block(KeepsTheLast(), SAMPLES, files=["out"])


def test_every_block_is_under_contract():
    assert {case[0].type_name() for case in CONTRACTS} | TESTED_ELSEWHERE == set(installed_blocks())


def test_the_contract_catches_a_block_that_depends_on_batches():
    class Normalise(Block):
        def process(self, signal: Samples) -> Samples:
            return replace(signal, values=signal.values / signal.values.std())

    with pytest.raises(AssertionError, match="batches of 1"):
        check_block(Normalise(), SAMPLES)


def silence(frames, samples):
    values = np.zeros((frames, samples), np.float32)
    code = Code(sections=samples // 16 + 4, samples=samples, snr=1)
    return Samples(code=code, numbers=np.arange(frames), values=values, noise_variance=0.0)


def test_noise_is_white_and_gaussian_into_the_tails():
    noise = run_block(blocks.Awgn(snr=1), silence(400, 10_001)).values.astype(float)
    edges = np.r_[-np.inf, np.linspace(-4.5, 4.5, 91), np.inf]
    expected = np.diff(stats.norm.cdf(edges)) * noise.size
    assert stats.chisquare(np.histogram(noise, edges)[0], expected).pvalue > 0.001
    for shifted in np.roll(noise, 1, 0), np.roll(noise, 1, 1), np.roll(noise, 5000, 1):
        assert abs(np.mean(noise * shifted)) < 4 / noise.size**0.5
        assert np.mean(noise**2 * shifted**2) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    "level", [{"snr": 4}, {"snr_db": 6.02}, {"ebn0_db": 6.02}, {"gap_db": 6.02}]
)
def test_noise_levels_agree_at_rate_one_half(level):
    noisy = run_block(blocks.Awgn(**level), silence(10, 20_000))
    assert noisy.noise_variance == pytest.approx(0.25, rel=0.001)
    assert noisy.values.var() == pytest.approx(0.25, rel=0.01)


def test_two_channels_with_one_seed_add_independent_noise(tmp_path):
    channels = blocks.Awgn(snr=0.01) >> blocks.Awgn(snr=0.01)
    encode = blocks.BitSource(frames=4) >> blocks.RsEncoder() >> blocks.SparcEncoder()
    Flowgraph(encode >> channels >> blocks.RawSink(path="out")).run()
    assert np.fromfile(tmp_path / "out", "<f4").var() == pytest.approx(201, rel=0.03)


def test_blocks_and_codec_agree_bit_for_bit():
    samples = run_block(blocks.Awgn(gap_db=1.35), batches(resolve("block-1"), 30)[2])
    through_blocks = run_block(blocks.RsDecoder(), run_block(blocks.SoftDecoder(), samples))
    direct = Codec("block-1").decode(samples.values, samples.noise_variance)
    assert 0 < direct.ok.sum() < 30
    np.testing.assert_equal((through_blocks.values, through_blocks.ok), tuple(direct))


def test_ber_sink_counts():
    values, ok = PAYLOADS.values.copy(), PAYLOADS.ok.copy()
    values[0, 0] ^= 0b111
    values[1, :2] ^= 1
    ok[1:3] = False
    result = run_block(blocks.BerSink(), replace(PAYLOADS, values=values, ok=ok), PAYLOADS)
    assert (result.frame_errors, result.bit_errors, result.undetected_errors) == (3, 5, 1)
    wilson = stats.binomtest(3, 7).proportion_ci(method="wilson")
    assert result.frame_error_interval == pytest.approx(tuple(wilson))


def test_failed_frames_get_no_fresh_crc():
    encoded = run_block(blocks.RsEncoder(), replace(PAYLOADS, ok=PAYLOADS.numbers != 2))
    assert encoded.numbers.tolist() == [0, 1, 3, 4, 5, 6]


def test_throttle_never_runs_ahead_of_real_time():
    began = time.monotonic()
    assert len(run_block(blocks.Throttle(sample_rate=len(SIGNAL) / 0.2), SIGNAL)) == len(SIGNAL)
    assert time.monotonic() - began >= 0.2


@pytest.mark.parametrize(
    ("field", "damage", "message"),
    [
        ("values", lambda values: values[:, 1:], "shape"),
        ("values", lambda values: values + 999, "lie from 0 to 63"),
        ("certainty", lambda values: values + 7, "lie from 0 to 1"),
        ("numbers", lambda values: values[:, 0][1:], "differ in length"),
    ],
)
def test_the_contract_refuses_symbols_that_the_outer_code_would(field, damage, message):
    class Faulty(Block):
        def process(self, symbols: Symbols) -> Symbols:
            return replace(symbols, **{field: damage(symbols.values)})

    with pytest.raises((InputError, AssertionError), match=message):
        check_block(Faulty(), batches()[1])
