"""The signal power that really enters a noise block, and the level that all of them make."""

import math
from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np

from .. import theory
from ..arrays import Doubles
from ..runtime import Block, Flowgraph
from ..runtime.registry import installed_blocks
from ..streams import Samples

# These state the mean power of what they give out exactly, so that nothing need be measured.
_EXACT = (
    "awgn", "bit_source", "burst_erasures", "gain", "head", "impulsive_noise", "pam_modulator",
    "rayleigh_fading", "rs_encoder", "sparc_encoder", "symbol_errors", "symbol_source", "throttle",
)  # fmt: skip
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
        self.frames: dict[int, Samples] = {}
        return self

    def process(self, samples: Samples) -> None:
        self.frames |= {n: samples[i : i + 1] for i, n in enumerate(samples.numbers.tolist())}


def blocks_of(graph: Flowgraph, type_name: str) -> list[Any]:
    return [
        block for block in graph.wiring.order if isinstance(block, installed_blocks()[type_name])
    ]


def _feeders(graph: Flowgraph, block: Block) -> list[Block]:
    return [feed.source for inlet, feed in graph.wiring.feeds.items() if inlet.block is block]


def _upstream(graph: Flowgraph, block: Block) -> set[Block]:
    found = set(_feeders(graph, block))
    for other in reversed(graph.wiring.order):
        found.update(_feeders(graph, other) if other in found else ())
    return found


def _entering(graph: Flowgraph, index: int) -> dict[int, Samples]:
    """By frame number, what reaches that noise block. Nothing behind it runs."""
    channel, tap = blocks_of(graph, "awgn")[index], _Tap()
    before = _upstream(graph, channel)
    links = [f.source >> inlet for inlet, f in graph.wiring.feeds.items() if inlet.block in before]
    Flowgraph(*links, _feeders(graph, channel)[0] >> tap).run(threads=1)
    return tap.frames


def _signal_power(frame: Samples, other_payload: Samples, other_all: Samples) -> Doubles:
    """Each sample's power, less that of the noise which it already has.

    Noise is what stays when only the payload changes, and not when the other seeds change too.
    What always stays, such as a pilot or an offset, is the sender's to pay for.
    """
    values = frame.values.astype(float)
    products = values * (values - other_payload.values + other_all.values)
    # The sender paid for erased samples too.
    erased = np.isinf(0.0 if frame.noise_variance is None else frame.noise_variance)
    return np.asarray(products[np.isfinite(products) & ~erased])


def _pilot(instance: Instance, index: int) -> Iterator[tuple[Samples, Doubles]]:
    """Frames as they enter that noise block, each with its signal power, while any arrive."""
    first, count = 0, 2
    while first < _MOST_FRAMES:
        runs = [
            _entering(instance(_PILOT_SEED + payload, _PILOT_SEED + noise, first, count), index)
            for payload, noise in ((0, 0), (1, 0), (1, 1))
        ]
        if not (arrived := sorted(runs[0].keys() & runs[1].keys() & runs[2].keys())) and first:
            return
        for number in arrived:
            yield runs[0][number], _signal_power(*(run[number] for run in runs))
        width = runs[0][arrived[0]].values.size if arrived else 1
        first, count = first + count, min(8 * count, _SAMPLES_AT_ONCE // width + 1)


def calibrate(graph: Flowgraph, index: int, instance: Instance) -> dict[str, Any]:
    """The fields of Samples that are not as declared at the graph's noise block of that index."""
    before = _upstream(graph, blocks_of(graph, "awgn")[index])
    if {type(block) for block in before} <= {installed_blocks()[name] for name in _EXACT}:
        return {}
    measured: dict[str, Any] = {}
    for source in before.intersection(blocks_of(graph, "symbol_source")):
        code = vars(source)["profile"]  # a user's encoder need not pass this on
        measured["information_bits"] = code.sections * code.outer.section_bits
    frames = samples = 0
    total = squares = power = error = 0.0
    declared: float | Doubles = 0.0
    for frame, each in _pilot(instance, index):
        if each.size:
            mean, declared = float(each.mean()), frame.power
            frames, total, squares = frames + 1, total + mean, squares + mean**2
            power = max(0.0, total / frames)
            error = math.sqrt(max(0.0, squares / frames - power**2) / frames)
        samples += frame.values.size
        if samples >= _MOST_SAMPLES or (frames >= _LEAST_FRAMES and error <= _PRECISION * power):
            break
    # A block that keeps the power, such as an interleaver, must leave the noise as it was.
    slack = _SIGNIFICANT * error + 1e-6 * power
    kept = not isinstance(declared, np.ndarray) and abs(power - declared) <= slack
    return measured if kept else measured | {"power": power}


def level(graph: Flowgraph) -> tuple[float, float, int] | None:
    """After a run: Eb/N0 in dB with the noise of all awgn blocks, the rate and a frame's samples.

    None unless they follow each other on one stream of samples.
    """
    channels = blocks_of(graph, "awgn")
    if not channels or not all(channel.frame_seen for channel in channels):
        return None
    stream = [channels[-1]]
    while len(feeders := _feeders(graph, stream[-1])) == 1:
        output = graph.wiring.outputs[feeders[0]]
        if not output or output.kinds != (Samples,):
            break
        stream += feeders
    if not set(channels) <= set(stream):
        return None
    rates = [channel.frame_seen[0] for channel in channels]
    noise = sum(r / channel.snr_at(r) for channel, r in zip(channels, rates, strict=True))
    rate, samples = channels[-1].frame_seen
    return round(theory.ebn0_from_snr(1 / noise, 1), 6), rate, samples
