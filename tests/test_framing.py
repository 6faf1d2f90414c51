"""Frames to signal and back."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import SMALL, batches
from hypothesis import given, settings
from hypothesis import strategies as st

from streamcodec import Code, Flowgraph, Signal, blocks
from streamcodec.lab import Sweep
from streamcodec.testing import run_block

ODD = batches(Code(sections=16, section_size=16, samples=101, snr=9), 12)[2]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.sets(st.integers(0, 11), min_size=1),
    st.sampled_from(["float", "complex"]),
    st.integers(1, 5),
)
def test_frames_come_back_with_their_numbers_across_gaps(kept, item, batch):
    sent = replace(ODD, numbers=ODD.numbers + 10**12)[sorted(kept)]
    sink = blocks.ArraySink()
    chain = blocks.Deframer(item=item) >> blocks.Framer() >> sink
    pieces = [sent[first : first + batch] for first in range(0, len(sent), batch)]
    got = run_through(pieces, chain, sink)
    # Where a gap's end lies inside an item, that item also begins the frame beside it.
    whole = ~np.isnan(got.values).any(axis=1)
    assert got.numbers[whole].tolist() == sent.numbers.tolist()
    np.testing.assert_allclose(got.values[whole], sent.values, atol=1e-6)


def run_through(items, chain, sink):
    source = blocks.QueueSource()
    for item in items:
        source.put(item)
    source.close()
    Flowgraph(source >> chain).run()
    return sink.result()


def test_a_complex_item_is_two_samples_over_root_two():
    signal = run_block(blocks.Deframer(item="complex", sample_rate=9), ODD[:1])
    assert (len(signal), signal.sample_rate, signal.values[-1].imag) == (51, 9, 0)
    assert signal.values[0] * 2**0.5 == pytest.approx(complex(*ODD.values[0, :2]))


def test_lost_samples_are_erased_and_later_frames_keep_their_place():
    payloads, _, samples = batches()
    flat, width, sink = samples.values.ravel(), SMALL.frame_samples, blocks.ArraySink()
    cut, back = 2 * width - 9, 4 * width + 9
    pieces = Signal(values=flat[:cut]), Signal(values=flat[back:], skipped=back - cut)
    receive = blocks.Framer(profile=SMALL) >> blocks.SoftDecoder() >> blocks.RsDecoder() >> sink
    got = run_through(pieces, receive, sink)
    assert got.numbers.tolist() == [0, 1, 4, 5, 6]
    np.testing.assert_equal(got.values, payloads.values[got.numbers])


def link(item):
    source, ber, add = (
        blocks.BitSource(profile=SMALL, first_frame=77, frames=9),
        blocks.BerSink(),
        blocks.Add(),
    )
    send = blocks.RsEncoder() >> blocks.SparcEncoder()
    send >>= blocks.Deframer(item=item, sample_rate=48_000, padding=2)
    air = blocks.Mixer(frequency=900) >> blocks.FirFilter(taps=[0, 0, 3]) >> add.second
    back = (
        add >> blocks.Awgn(ebn0_db=12) >> blocks.Mixer(frequency=-900, phase=np.pi * 3600 / 48_000)
    )
    receive = blocks.Framer(skip=2) >> blocks.SoftDecoder() >> blocks.RsDecoder()
    hum = blocks.ToneSource(amplitude=0.01) >> add
    return Flowgraph(source >> send >> air, hum, back >> receive >> ber, source >> ber.reference)


@pytest.mark.parametrize("item", ["float", "complex"])
def test_a_link_through_signal_blocks_runs_and_sweeps(item, caplog):
    result = link(item).run()["ber_sink"]
    assert (result.frames, result.frame_errors) == (9, 0)
    with Sweep(max_frames=100, workers=1) as sweep:
        bad, good = (point.total for point in sweep.curve(link(item), "ebn0_db", [-1, 12]))
    assert (bad.tally.frame_errors, good.tally.frames, good.tally.frame_errors) == (100, 100, 0)
    assert (good.ebn0_db, caplog.text) == (12, "")


@pytest.mark.parametrize(
    "channel",
    [
        blocks.Awgn(snr=1),
        blocks.RayleighFading(),
        blocks.BurstErasures(share=0.5),
        blocks.ImpulsiveNoise(probability=0.5),
    ],
    ids=repr,
)
def test_pieces_that_begin_at_other_frames_get_other_draws(channel):
    first, later = (
        run_block(channel, run_block(blocks.Deframer(), replace(ODD, numbers=ODD.numbers + n)))
        for n in (0, 12)
    )
    assert np.mean(first.values != later.values) > 0.4
