"""The noise level that is set and reported is the true one. BPSK's closed form is the judge."""

from dataclasses import replace
from functools import reduce
from operator import rshift
from pathlib import Path

import numpy as np
import pytest
from helpers import batches
from scipy import stats

from streamcodec import Block, Code, Flowgraph, Samples, Seeded, Signal, Symbols, blocks, theory
from streamcodec.cli.sweep_tables import points_text
from streamcodec.codec import codec_for
from streamcodec.lab import Sweep
from streamcodec.runtime import BlockError
from streamcodec.testing import check_block, run_block

BPSK_AT_2_DB = theory.pam_bit_error_rate(2, 1)


class Affine(Block):
    factor: float = 1
    offset: float = 0

    def process(self, signal: Samples) -> Samples:
        return replace(signal, values=self.factor * signal.values + self.offset)


class Fading(Seeded):
    """Rayleigh's, with a mean power of 4."""

    def process(self, signal: Samples) -> Samples:
        width = signal.values.shape[1]
        gain = np.array([self.rng(n).rayleigh(2**0.5, width) for n in signal.numbers], np.float32)
        return replace(signal, values=gain * signal.values, gain=gain)


class Hiss(Seeded):
    def process(self, signal: Samples) -> Samples:
        hiss = [self.rng(n).normal(0, 0.5, signal.values.shape[1]) for n in signal.numbers]
        return replace(signal, values=signal.values + hiss)


def bpsk(*link):
    source, ber = blocks.BitSource(frames=40), blocks.BerSink()
    chain = reduce(rshift, [source, blocks.PamModulator(), *link, blocks.PamDemodulator(), ber])
    return Flowgraph(chain, source >> ber.reference)


def point(graph, values=(2,), **rules):
    with Sweep(**{"max_frames": 40, "workers": 1} | rules) as sweep:
        return sweep.curve(graph, "ebn0_db", values)[0]


DECLARED = [
    blocks.Gain(factor=2),
    blocks.Gain(factor=0.1),
    blocks.Clipper(level=0.5),
    blocks.Quantiser(bits=1),
]


@pytest.mark.parametrize("block", DECLARED, ids=repr)
def test_a_run_keeps_its_level_behind_our_blocks(block):
    result = bpsk(block, blocks.Awgn(ebn0_db=2)).run()["ber_sink"]
    assert result.bit_error_rate == pytest.approx(BPSK_AT_2_DB, rel=0.03)
    check_block(blocks.Awgn(ebn0_db=2), run_block(block, batches()[2]))


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        *((block, Affine(), BPSK_AT_2_DB) for block in DECLARED),
        (Affine(factor=3), Affine(), BPSK_AT_2_DB),
        (Affine(offset=1), Affine(offset=-1), theory.pam_bit_error_rate(2 - 3.0103, 1)),
        (Fading(), Affine(), (1 - (10**0.2 / (1 + 10**0.2)) ** 0.5) / 2),
        (Hiss(), Affine(), theory.pam_bit_error_rate(-theory.to_db(10**-0.2 + 0.5), 1)),
    ],
    ids=repr,
)
def test_a_sweep_keeps_its_level_behind_any_block(before, after, expected):
    row = point(bpsk(before, blocks.Awgn(snr=1), after)).total
    assert row.ebn0_db == 2
    assert row.tally.bit_error_rate == pytest.approx(expected, rel=0.03)


@pytest.mark.slow
def test_a_block_that_keeps_the_power_changes_no_count():
    for before in (
        [],
        [blocks.RayleighFading()],
        [blocks.BurstErasures(share=0.3)],
        [blocks.ImpulsiveNoise(probability=0.1)],
    ):
        plain, behind = (
            point(bpsk(*before, *own, blocks.Awgn(snr=1))).total.tally for own in ([], [Affine()])
        )
        assert plain == behind


def test_a_measured_level_is_the_same_on_any_workers_and_after_resuming():
    graph = bpsk(Fading(), blocks.Awgn(snr=1))
    point(graph, max_frames=7, out="a.csv")
    assert point(graph, out="a.csv").total.tally == point(graph, workers=3).total.tally


def test_impulses_keep_their_power_above_the_signal():
    loud = run_block(blocks.Gain(factor=3), batches(frames=50)[2])
    hit = run_block(blocks.ImpulsiveNoise(probability=1, power_db=0), loud)
    assert np.var(hit.values - loud.values) == pytest.approx(9, rel=0.03)


def test_two_noise_blocks_report_their_sum():
    Path("two.yaml").write_text(
        "params: {ebn0: 0}\n"
        "blocks: {bits: bit_source, send: pam_modulator, a: {type: awgn, ebn0_db: $ebn0},\n"
        "  up: {type: gain, factor: 5}, b: {type: awgn, ebn0_db: $ebn0},\n"
        "  decide: pam_demodulator, ber: ber_sink}\n"
        "connect: [bits >> send >> a >> up >> b >> decide >> ber, bits >> ber.reference]"
    )
    found = point("two.yaml", [5.0103])
    assert found.total.ebn0_db == pytest.approx(2, abs=1e-4)
    assert found.total.tally.bit_error_rate == pytest.approx(BPSK_AT_2_DB, rel=0.03)
    assert "2.00 (set to 5.0103)" in points_text([found])
    with Sweep(max_errors=30, workers=1) as sweep:
        ebn0 = sweep.find_fer("two.yaml", 0.5)
    assert 1 - (1 - theory.pam_bit_error_rate(ebn0, 1)) ** 8344 == pytest.approx(0.5, abs=0.2)


class OwnEncoder(Block):
    def process(self, symbols: Symbols) -> Samples:
        values = codec_for(symbols.code).superpose(symbols.values)
        return Samples(code=symbols.code, numbers=symbols.numbers, values=values)


def test_random_symbols_are_charged_for_no_crc():
    code = Code(sections=32, section_size=16, rate=0.5, gap_db=3)
    source, sink = blocks.SymbolSource(profile=code, frames=3), blocks.SectionSink()
    samples = run_block(blocks.SparcEncoder(), run_block(source))
    assert run_block(blocks.Awgn(ebn0_db=0), samples).noise_variance == pytest.approx(192 / 128 / 2)
    for encoder in blocks.SparcEncoder(), OwnEncoder():
        link = encoder >> blocks.Awgn(snr=1) >> blocks.SoftDecoder()
        row = point(Flowgraph(source >> link >> sink, source >> sink.reference), []).total
        assert (row.rate, row.ebn0_db) == pytest.approx((128 / 192, theory.to_db(0.75)), abs=1e-6)


def tone(item):
    return run_block(blocks.ToneSource(item=item, amplitude=3, samples=200_000))


@pytest.mark.parametrize("item", ["float", "complex"])
@pytest.mark.parametrize(
    "before",
    [
        blocks.Gain(factor=0.1),
        blocks.Clipper(level=1),
        blocks.FirFilter(taps=[2, 1]),
        blocks.Mixer(frequency=5),
        blocks.Agc(rate=0.1),
    ],
    ids=repr,
)
def test_a_signal_gets_its_snr(before, item):
    clean = run_block(before, tone(item))
    noise = run_block(blocks.Awgn(snr_db=10), clean).values - clean.values
    assert np.mean(abs(clean.values) ** 2) / noise.var() == pytest.approx(10, rel=0.02)
    assert noise.real.var() / noise.var() == pytest.approx(1 / (noise.itemsize // 4), rel=0.02)


@pytest.mark.parametrize("level", ["ebn0_db", "gap_db"])
def test_a_tone_has_no_energy_per_bit(level):
    with pytest.raises(BlockError, match="no meaning for this signal"):
        run_block(blocks.Awgn(**{level: 3}), tone("float"))


@pytest.mark.parametrize("item", ["float", "complex"])
def test_impairments_of_a_signal_have_their_statistics(item):
    ones = Signal(values=np.ones(400_000, "c8" if item == "complex" else "f4"))
    gains = run_block(blocks.RayleighFading(block=4), ones).values
    assert stats.kstest(abs(gains[::4]) ** 2, "expon").pvalue > 0.001
    assert (gains[::4] == gains[3::4]).all()
    erased = run_block(blocks.BurstErasures(share=0.3, length=20), ones).values == 0
    assert erased.mean() == pytest.approx(0.3, abs=0.01)
    assert np.diff(np.flatnonzero(np.diff(np.r_[0, erased, 0])))[::2][1:-1].min() == 20
    hits = run_block(blocks.ImpulsiveNoise(probability=0.1, power_db=10), ones).values - 1
    assert (np.mean(hits != 0), hits[hits != 0].var()) == pytest.approx((0.1, 10), rel=0.03)


def test_complex_samples_are_clipped_in_magnitude_and_quantised_in_parts():
    signal = Signal(values=np.array([3 - 4j, 0, 0.5j], "c8"))
    assert run_block(blocks.Clipper(level=1), signal).values == pytest.approx([0.6 - 0.8j, 0, 0.5j])
    assert run_block(blocks.Quantiser(bits=1), signal).values[0] == 2 - 2j


class Hold(Block):
    """Changes the power and the sample rate, and says nothing of either."""

    def process(self, signal: Signal) -> Signal:
        return replace(signal, values=3 * signal.values.repeat(4))


@pytest.mark.parametrize("item", ["float", "complex"])
def test_a_deframed_signal_has_its_energy_per_bit(item):
    def through(*middle):
        return bpsk(blocks.Deframer(item=item), *middle, blocks.Framer())

    for before in blocks.Gain(factor=2), blocks.FirFilter(taps=[2]):
        result = through(before, blocks.Awgn(ebn0_db=2)).run()["ber_sink"]
        assert result.bit_error_rate == pytest.approx(BPSK_AT_2_DB, rel=0.03)
    matched = blocks.FirFilter(taps=[0, 1, 1, 1, 1], decimation=4)
    graph = bpsk(
        blocks.Deframer(item=item, padding=1),
        Hold(),
        blocks.Awgn(snr=1),
        matched,
        blocks.Framer(skip=1),
    )
    row = point(graph).total
    assert (row.ebn0_db, row.tally.bit_error_rate) == pytest.approx((2, BPSK_AT_2_DB), rel=0.03)
