"""A point of a sweep over a flowgraph."""

import copy
import threading
from dataclasses import dataclass, fields
from functools import cached_property, partial
from pathlib import Path
from typing import Any
from weakref import WeakSet

import numpy as np

from ..codes.measurable import FrameSource, Meter, NoiseChannel
from ..codes.profiles import CodeLike, is_profile, profile_names
from ..codes.streams import Signal
from ..phy.modes import mode_or_profile, modes
from ..runtime import Block, Flowgraph
from ..runtime.files import FlowgraphFile, shipped_flowgraphs
from ..support import splitmix
from ..support.errors import InputError, unknown
from ..support.settings import changed, differences, fields_of
from ..support.stopwatch import run_time
from ..theory.rows import NOISE_LEVELS
from ..theory.tally import Tally
from .calibration import calibrate, level
from .digests import digest, text_digest
from .fingerprint import Fingerprint
from .problem import Identity, Outcome, Problem, short_key

_SET_BY_THE_SWEEP = {"frames", "first_frame", "batch"}
_WARM_UP_BATCH = 8  # where a batch has fewer frames, a spare one would slow a short sweep
_PREPARING = threading.Lock()
_warmed_up: WeakSet[FlowgraphFile | Flowgraph] = WeakSet()


def open_file(subject: CodeLike) -> tuple[FlowgraphFile, dict[str, Any]]:
    """The flowgraph that a subject stands for, and the parameters that it implies."""
    if is_profile(subject) or str(subject).strip().lower() in modes():
        return FlowgraphFile(shipped_flowgraphs()["ber"]), {"profile": mode_or_profile(subject)}
    path = Path(str(subject))
    named = len(path.parts) == 1 and path.suffix.lower() not in (".yaml", ".yml", ".py")
    if named and not path.is_file() and path.name.lower() not in shipped_flowgraphs():
        raise unknown("profile or flowgraph", subject, [*profile_names(), *shipped_flowgraphs()])
    return FlowgraphFile(path), {}


@dataclass(frozen=True, kw_only=True)
class GraphProblem(Problem):
    source: FlowgraphFile | Flowgraph

    @cached_property
    def graph(self) -> Flowgraph:
        """A template that never runs itself."""
        known = {} if isinstance(self.source, Flowgraph) else self.source.defaults
        param = "ebn0" if self.swept == "ebn0_db" and "ebn0" in known else self.swept
        on_channel = param in NOISE_LEVELS and param not in known
        params = {**self.params, **({param: self.value} if param and not on_channel else {})}
        if isinstance(self.source, FlowgraphFile):
            graph = copy.deepcopy(self.source.build(params))
        elif params:
            raise InputError("a Flowgraph object has no parameters: sweep its noise, or use a file")
        else:
            graph = copy.deepcopy(self.source)
        if on_channel:
            if len(channels := graph.blocks_of(NoiseChannel)) != 1:
                raise InputError(
                    f"to sweep {param}, the flowgraph needs exactly one awgn block. "
                    "Sweep one of its parameters instead, with --sweep NAME=VALUES."
                )
            wanted = changed(channels[0], {param: self.value})
            channels[0].apply_settings(differences(channels[0], wanted))
        _check_measurable(graph)
        return graph

    def batch_frames(self) -> int:
        sources = self.graph.blocks_of(FrameSource)
        return sources[0].batch_frames() if sources else super().batch_frames()

    def design_ebn0_db(self) -> float:
        sources = self.graph.blocks_of(FrameSource)
        return sources[0].design_ebn0_db() if sources else super().design_ebn0_db()

    @cached_property
    def identity(self) -> Identity:
        return self._identity()

    def curve(self) -> str:
        try:
            return self._identity(*NOISE_LEVELS, "snr").key
        except InputError:  # the swept parameter has no default
            files = {} if isinstance(self.source, Flowgraph) else self.source.own_files()
            return short_key(digest(list(map(text_digest, files.values())), self.params))

    def _identity(self, *left_out: str) -> Identity:
        wiring = self.graph.wiring
        python = {name: text for name, text in self.files.items() if name.lower().endswith(".py")}
        folder = (
            Path.cwd() if isinstance(self.source, Flowgraph) else self.source.path.absolute().parent
        )
        fingerprint = Fingerprint(folder, [folder / name for name in python])

        def described(block: Block) -> tuple[type, dict[str, Any]]:
            ignored = {"seed"} if draws_by_frame(self.graph, block) else set()
            ignored |= _SET_BY_THE_SWEEP if _makes_frames(block) else set()
            ignored |= set(left_out) if isinstance(block, NoiseChannel) else set()
            state = fingerprint.state_of(block)
            return type(block), {name: state[name] for name in state if name not in ignored}

        place = {block: index for index, block in enumerate(wiring.order)}
        feeds = sorted(
            (place[i.block], i.port, place[c.source.block], c.source.port)
            for i, c in wiring.feeds.items()
        )
        found = fingerprint.take(
            [described(block) for block in wiring.order if wiring.outputs[block]],
            [described(block) for block in wiring.order if not wiring.outputs[block]],
        )
        order = [bool(wiring.outputs[block]) for block in wiring.order]
        texts = list(map(text_digest, python.values()))
        key = digest(found, feeds, order, self.graph.clock, texts)
        return Identity.of(key, fingerprint, self.graph.built_from)

    @cached_property
    def files(self) -> dict[str, bytes]:
        if isinstance(self.source, Flowgraph):
            return {}
        _ = self.graph  # building it may import more
        return self.source.own_files()

    def instance(self, seed: int, first_frame: int, frames: int) -> Flowgraph:
        return self._instance(self._calibration, seed, seed, first_frame, frames)

    def _instance(
        self,
        calibration: list[dict[str, Any]],
        payload_seed: int,
        noise_seed: int,
        first_frame: int,
        frames: int,
    ) -> Flowgraph:
        graph = copy.deepcopy(self.graph)
        for block in graph.wiring.order:
            source = _makes_frames(block)
            seed = payload_seed if source else noise_seed
            values = {"first_frame": first_frame, "frames": frames} if source else {}
            if "seed" in fields_of(type(block)):
                # A generator that runs on from frame to frame would repeat itself in every piece.
                # Blocks that share a seed, as an interleaver and its inverse do, go on sharing one.
                own = splitmix.key(f"{getattr(block, 'seed', 0)} {first_frame}", seed) >> 32
                values["seed"] = seed if draws_by_frame(graph, block) else own
            if values:
                block.apply_settings(values)
        for channel, measured in zip(graph.blocks_of(NoiseChannel), calibration, strict=False):
            channel.calibrate(measured)
        return graph

    @cached_property
    def _calibration(self) -> list[dict[str, Any]]:
        found: list[dict[str, Any]] = []
        for index in range(len(self.graph.blocks_of(NoiseChannel))):
            found.append(calibrate(self.graph, index, partial(self._instance, found)))
        return found

    @cached_property
    def _prepared(self) -> Any:
        """An untimed frame lets blocks import and build what they need, unless it takes long."""
        warm = self.swept in NOISE_LEVELS and self.source in _warmed_up
        if not warm and self.batch_frames() >= _WARM_UP_BATCH:
            self.instance(0, 0, 1).run(threads=1)
            _warmed_up.add(self.source)
        return self._calibration

    def run(self, seed: int, first_frame: int, frames: int) -> Outcome:
        with _PREPARING:
            _ = self._prepared
        began = run_time()
        graph = self.instance(seed, first_frame, frames)
        counts = np.zeros((frames, len(fields(Tally))), np.int64)
        meters = sorted(graph.blocks_of(Meter), key=lambda meter: meter.final)
        for meter in meters:
            meter.keep_each_frame()
        graph.run(threads=1)
        for meter in meters:
            meter.write_counts(counts, first_frame)
        if not counts[:, 0].all():
            raise InputError("some frames never reached the sink's reference input")
        asked = self.value if self.swept == "ebn0_db" else None
        return Outcome(first_frame, counts, run_time() - began, *level(graph) or (asked,))


def draws_by_frame(graph: Flowgraph, block: Block) -> bool:
    """On a signal, every piece of a sweep counts its samples from 0."""
    on_signal = any(port.kinds == (Signal,) for port in graph.wiring.outputs[block].values())
    return getattr(block, "seeded_by_frame", False) and not on_signal


def _makes_frames(block: Block) -> bool:
    """A source with FrameSource's settings, whether or not it is a subclass."""
    return not block.ports().inputs and fields_of(type(block)).keys() >= {"first_frame", "frames"}


def _check_measurable(graph: Flowgraph) -> None:
    """Any other source must give a signal to the link, such as a tone, and so end with it."""
    wiring, meters = graph.wiring, graph.blocks_of(Meter)
    sources = [block for block in wiring.order if not block.ports().inputs]
    on_the_link = wiring.reach(meters, upstream=True)
    signals = [
        block
        for block in sources
        if block in on_the_link
        and all(p.kinds == (Signal,) for p in wiring.outputs[block].values())
    ]
    makers = [block for block in sources if _makes_frames(block)]
    finals = sum(meter.final for meter in meters)
    if max(finals, len(meters) - finals) != 1 or not makers or set(sources) - {*makers, *signals}:
        raise InputError(
            "a sweep needs one ber_sink or section_sink, and sources that have the settings "
            "first_frame and frames, as bit_source does"
        )
