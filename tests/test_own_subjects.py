"""Sweeps over a plain function, and over a user's own source, channel and meter."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pytest
from cluster import dask_cluster
from helpers import SMALL

from streamcodec import (
    Block,
    Flowgraph,
    InputError,
    Meter,
    NoiseChannel,
    Payloads,
    Samples,
    Signal,
    blocks,
    theory,
)
from streamcodec.lab import Sweep, plot
from streamcodec.lab.plan import plan_curve


def make_bpsk(scale=1):
    def bpsk(seed, frames, ebn0_db, bits=1000):
        deviation = scale * theory.snr_from_ebn0(ebn0_db, 1) ** -0.5
        noise = [np.random.default_rng([seed, n]).normal(0, deviation, bits) for n in frames]
        return {"bits": bits, "bit_errors": (np.array(noise) > 1).sum(axis=1)}

    return bpsk


def point(subject, value=7, params=None, **rules):
    with Sweep(**rules) as sweep:
        return sweep.curve(subject, "ebn0_db", [value], params)[0]


def test_a_function_is_swept_resumed_and_plotted():
    found = point(make_bpsk(), max_errors=400, out="a.csv", workers=1).total
    assert (found.name, found.ebn0_db, found.tally.frame_errors) == ("bpsk", 7, 400)
    assert found.tally.bit_error_rate == pytest.approx(theory.pam_bit_error_rate(7, 1), rel=0.15)
    assert point(make_bpsk(), max_errors=400, workers=3).total.tally == found.tally
    assert point(make_bpsk(), max_errors=400, out="a.csv").resumed
    assert not point(make_bpsk(1.1), out="a.csv").resumed
    assert not point(make_bpsk(), params={"bits": 99}, out="a.csv").resumed
    plot(["a.csv"], "a.svg")


@pytest.mark.slow
def test_a_function_runs_on_a_cluster():
    with dask_cluster(1) as (address, _):
        assert point(make_bpsk(), scheduler=address).total.tally == point(make_bpsk()).total.tally


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda seed, frames: {}, r"calls the function with \(seed, frames, ebn0_db\)"),
        (lambda seed, frames, ebn0_db: 3, "should return a dict"),
        (lambda seed, frames, ebn0_db: {"bit_errors": 3, "bits": 9}, "for each of the 8 frames"),
        (lambda seed, frames, ebn0_db: {"bits_errors": frames}, "Did you mean 'bit_errors'"),
        (lambda seed, frames, ebn0_db: {"bit_errors": frames, "bits": 1}, "more errors than"),
    ],
)
def test_a_function_that_counts_wrongly_is_refused(function, message):
    with pytest.raises(InputError, match=message):
        point(function)


class Laplace(NoiseChannel):
    def process(self, samples: Samples) -> Samples:
        scale, width = (self.noise_variance(samples) / 2) ** 0.5, samples.values.shape[1]
        noise = [self.rng(n).laplace(0, scale, width) for n in samples.numbers]
        return replace(samples, values=samples.values + noise)


class FirstByte(Meter):
    def process(self, received: Payloads, reference: Payloads) -> None:
        self.add(reference, frame_errors=received.values[:, 0] != reference.values[:, 0])


class Halve(blocks.Gain):
    def process(self, signal: Samples) -> Iterator[Samples]:
        yield replace(signal, values=signal.values / 2)


def test_a_users_channel_and_meter_are_swept_at_the_true_level():
    source, meter = blocks.BitSource(profile=SMALL), FirstByte()
    link = blocks.PamModulator() >> Halve() >> Laplace(snr=1) >> blocks.PamDemodulator()
    graph = Flowgraph(source >> link >> meter, source >> meter.reference)
    found = point(graph, 3, max_errors=1000).total
    wrong = np.exp(-((2 * theory.snr_from_ebn0(3, 1)) ** 0.5)) / 2
    assert found.tally.frame_error_rate == pytest.approx(1 - (1 - wrong) ** 8, rel=0.1)
    assert found.ebn0_db == pytest.approx(3)


def test_a_loop_is_swept_as_any_graph():
    source, ber = blocks.BitSource(profile=SMALL), blocks.BerSink()
    sender, receiver = blocks.ArqSender(attempts=2), blocks.ArqReceiver()
    encode, decode = blocks.RsEncoder() >> blocks.SparcEncoder(), blocks.SoftDecoder()
    link = sender >> encode >> blocks.Awgn(snr=1) >> decode >> blocks.RsDecoder() >> receiver
    graph = Flowgraph(source >> link >> ber, source >> ber.reference, receiver.acks >> sender.acks)
    twice, once = (point(subject, 3, max_errors=200).total.tally for subject in (graph, SMALL))
    assert twice.frame_error_rate == pytest.approx(once.frame_error_rate**2, rel=0.3)


def test_noise_on_a_signal_is_fresh_in_every_piece_of_a_sweep():
    first_samples = []

    class Peek(Block):
        def process(self, signal: Signal) -> Signal:
            first_samples.extend(signal.values[: int(signal.start == 0)])
            return signal

    source, ber, add = blocks.BitSource(profile=SMALL), blocks.BerSink(), blocks.Add()
    link = blocks.PamModulator() >> blocks.Deframer() >> add >> blocks.Framer()
    hum = blocks.ToneSource(amplitude=0.1) >> blocks.Awgn(snr=1) >> Peek() >> add.second
    graph = Flowgraph(
        source >> link >> blocks.PamDemodulator() >> ber, source >> ber.reference, hum
    )
    problem = plan_curve(graph, "", [], None).problems[0]
    problem.run(0, 0, 1)
    first_samples.clear()
    for first_frame in range(1, 5):
        problem.run(0, first_frame, 1)
    assert len(set(first_samples)) == 4
