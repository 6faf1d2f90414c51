"""The signal power that really enters a noise block, and the level that all of them make."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, Self

import numpy as np

from .. import theory
from ..codes.measurable import FrameSource, NoiseChannel
from ..codes.streams import Samples, Signal
from ..runtime import Block, Flowgraph
from ..runtime.block import Pin
from ..runtime.items import Item
from ..support.arrays import Doubles

_PRECISION = 0.002  # of the power, as a standard error: 0.01 dB
_SIGNIFICANT = 3  # standard errors
_LEAST_FRAMES = 64  # to judge how the power varies between frames
_MOST_FRAMES, _MOST_SAMPLES = 2**14, 2**25  # a few seconds' work, as under slow fading
_SAMPLES_AT_ONCE = 2**20
_PILOT_SEED = 10**9  # beyond any sweep's own

Instance = Callable[
    [int, int, int, int], Flowgraph
]  # payload seed, noise seed, first frame, frames


class _Tap(Block):
    def __enter__(self) -> Self:
        self.frames: dict[int, Samples | Signal] = {}
        self._signals: list[Signal] = []
        self._unframed = 0  # samples that may go on for ever, as a tone's do
        return self

    def process(self, samples: Samples | Signal) -> None:
        if isinstance(samples, Signal):
            self._signals.append(samples)
            self._unframed += 0 if samples.framing else len(samples)
        else:
            self.frames |= {n: samples[i : i + 1] for i, n in enumerate(samples.numbers.tolist())}

    def finished(self) -> bool:
        return self._unframed > _SAMPLES_AT_ONCE

    def shares(self, count: int) -> dict[int, Samples | Signal]:
        """Any signal, in an equal share for each frame that was sent."""
        if not self._signals:
            return {}
        parts = np.array_split(np.concatenate([each.values for each in self._signals]), count)
        return {n: replace(self._signals[0], values=part) for n, part in enumerate(parts)}


def _feeders(graph: Flowgraph, block: Block) -> list[Pin]:
    feeds = graph.wiring.feeds.values()
    return [feed.source for feed in feeds if feed.target.block is block and feed.is_stream]


def _upstream(graph: Flowgraph, block: Block) -> set[Block]:
    """Along streams alone, as messages carry no power."""
    found = {block}
    for other in reversed(graph.wiring.order):
        found.update(pin.block for pin in _feeders(graph, other) if other in found)
    return found - {block}


def _entering(graph: Flowgraph, index: int, count: int) -> dict[int, Samples | Signal]:
    """By frame number, what reaches that noise block. Nothing runs that this does not need."""
    (feeder,), tap = _feeders(graph, graph.blocks_of(NoiseChannel)[index]), _Tap()
    needed = graph.wiring.reach([feeder.block], upstream=True)
    wires = [(f.source, f.target) for f in graph.wiring.feeds.values() if f.target.block in needed]
    links = [a.block.at_port(a.port) >> b.block.at_port(b.port) for a, b in wires]
    Flowgraph(*links, feeder.block.at_port(feeder.port) >> tap, clock=graph.clock).run(threads=1)
    return tap.frames | tap.shares(count)


def _signal_power(frame: Samples | Signal, other_payload: Item, other_all: Item) -> Doubles:
    """Each sample's power, less that of the noise which it already has.

    Noise is what stays when only the payload changes, and not when the other seeds change too.
    What always stays, such as a pilot or an offset, is the sender's to pay for.
    """
    values = frame.values * np.ones(1)  # in double precision
    products = (values.conj() * (values - other_payload.values + other_all.values)).real
    # The sender paid for erased samples too.
    erased = np.isinf(0.0 if (known := getattr(frame, "noise_variance", None)) is None else known)
    return np.asarray(products[np.isfinite(products) & ~erased])


def _pilot(instance: Instance, index: int) -> Iterator[tuple[Samples | Signal, Doubles]]:
    """Frames as they enter that noise block, each with its signal power, while any arrive."""
    first, count = 0, 2
    while first < _MOST_FRAMES:
        seeds = [(_PILOT_SEED + a, _PILOT_SEED + b) for a, b in ((0, 0), (1, 0), (1, 1))]
        runs = [_entering(instance(*pair, first, count), index, count) for pair in seeds]
        if not (arrived := sorted(runs[0].keys() & runs[1].keys() & runs[2].keys())) and first:
            return
        for number in arrived:
            yield runs[0][number], _signal_power(*(run[number] for run in runs))
        width = runs[0][arrived[0]].values.size if arrived else 1
        first, count = first + count, min(8 * count, _SAMPLES_AT_ONCE // width + 1)


def calibrate(graph: Flowgraph, index: int, instance: Instance) -> dict[str, Any]:
    """The stream's fields that are not as declared at the graph's noise block of that index."""
    before = _upstream(graph, graph.blocks_of(NoiseChannel)[index])
    # A subclass may do anything, so it does not inherit the claim.
    if all(vars(type(block)).get("declares_power") for block in before):
        return {}
    measured: dict[str, Any] = {}
    for source in graph.blocks_of(FrameSource):
        if source in before and (bits := source.information_bits()):
            measured["information_bits"] = bits  # a user's encoder need not pass this on
    frames = samples = 0
    total = squares = power = error = 0.0
    declared: float | Doubles | None = 0.0
    frame: Samples | Signal | None = None
    for frame, each in _pilot(instance, index):
        if each.size:
            mean, declared = float(each.mean()), frame.power
            frames, total, squares = frames + 1, total + mean, squares + mean**2
            power = max(0.0, total / frames)
            error = math.sqrt(max(0.0, squares / frames - power**2) / frames)
        samples += frame.values.size
        if samples >= _MOST_SAMPLES or (frames >= _LEAST_FRAMES and error <= _PRECISION * power):
            break
    if isinstance(frame, Signal):
        # A user's block may change the sample rate and not say so.
        rate = frame.framing.information_bits * frames / samples if frame.framing else 0
        as_declared = math.isclose(rate, frame.bits_per_sample or 0, rel_tol=_PRECISION)
        measured = {} if as_declared else {"bits_per_sample": rate}
    # A block that keeps the power, such as an interleaver, must leave the noise as it was.
    slack = _SIGNIFICANT * error + 1e-6 * power
    kept = (
        declared is not None
        and not isinstance(declared, np.ndarray)
        and abs(power - declared) <= slack
    )
    return measured if kept else measured | {"power": power}


def level(graph: Flowgraph) -> tuple[float, float, int] | None:
    """After a run: Eb/N0 in dB with the noise of all awgn blocks, the rate and a frame's samples.

    None unless they follow each other on one stream of samples.
    """
    channels = graph.blocks_of(NoiseChannel)
    levels = [channel.latest_level for channel in channels if channel.latest_level]
    if not channels or len(levels) < len(channels):
        return None
    stream: list[Block] = [channels[-1]]
    while len(feeders := _feeders(graph, stream[-1])) == 1:
        if set(graph.wiring.outputs[feeders[0].block][feeders[0].port].kinds) - {Samples, Signal}:
            break
        stream.append(feeders[0].block)
    if not set(channels) <= set(stream):
        return None
    noise = sum(each.rate / each.snr for each in levels)
    return round(theory.ebn0_from_snr(1 / noise, 1), 6), levels[-1].rate, levels[-1].frame_samples
