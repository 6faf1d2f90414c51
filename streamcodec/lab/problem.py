"""One point of a sweep: a flowgraph with every setting fixed, and the running of its frames."""

import copy
import hashlib
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .. import splitmix, theory
from ..arrays import Ints
from ..code import Code
from ..errors import InputError, unknown
from ..modem.modes import mode_or_profile, modes
from ..profiles import CodeLike, is_profile, profile_names
from ..runtime import Block, Flowgraph
from ..runtime.files import FlowgraphFile, shipped_flowgraphs
from ..runtime.registry import installed_blocks
from ..tally import Tally
from .fingerprint import own_code

Subject = CodeLike | Flowgraph

NOISE_LEVELS = "ebn0_db", "snr_db", "gap_db"
_SET_BY_THE_SWEEP = {"name", "frames", "first_frame", "batch"}


class Outcome(NamedTuple):
    """What some frames in a row did."""

    first_frame: int
    counts: Ints  # (frames, the fields of Tally)
    ebn0_db: float | None
    rate: float | None
    samples: int | None

    def tally(self, frames: int | None = None) -> Tally:
        return Tally(*self.counts[:frames].sum(axis=0).tolist())

    @property
    def failed(self) -> Ints:
        """As places among these frames."""
        return np.flatnonzero(self.counts[:, 1])


def blocks_of(graph: Flowgraph, type_name: str) -> list[Any]:
    return [
        block for block in graph.wiring.order if isinstance(block, installed_blocks()[type_name])
    ]


def _settings(block: Block) -> dict[str, Any]:
    return {setting.name: getattr(block, setting.name) for setting in fields(block)}


def open_file(subject: CodeLike) -> tuple[FlowgraphFile, dict[str, Any]]:
    """The flowgraph that a subject stands for, and the parameters that it implies."""
    if is_profile(subject) or str(subject).strip().lower() in modes():
        return FlowgraphFile(shipped_flowgraphs()["ber"]), {"profile": mode_or_profile(subject)}
    path = Path(str(subject))
    named = len(path.parts) == 1 and path.suffix.lower() not in (".yaml", ".yml", ".py")
    if named and not path.is_file() and path.name.lower() not in shipped_flowgraphs():
        raise unknown("profile or flowgraph", subject, [*profile_names(), *shipped_flowgraphs()])
    return FlowgraphFile(path), {}


@dataclass(frozen=True)
class Problem:
    source: FlowgraphFile | Flowgraph
    params: Mapping[str, Any] = field(default_factory=dict)
    swept: str = ""  # a noise level, or one of the flowgraph's parameters
    value: Any = None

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
            if len(channels := blocks_of(graph, "awgn")) != 1:
                raise InputError(
                    f"to sweep {param}, the flowgraph needs exactly one awgn block. "
                    "Sweep one of its parameters instead, with --sweep NAME=VALUES."
                )
            levels = _settings(type(channels[0])(**{param: self.value}))
            vars(channels[0]).update({name: levels[name] for name in (*NOISE_LEVELS, "snr")})
        meters = [len(blocks_of(graph, name)) for name in ("ber_sink", "section_sink")]
        sources = [block for block in graph.wiring.order if not block.ports().inputs]
        if max(meters) != 1 or not all(
            {"first_frame", "frames"} <= set(_settings(s)) for s in sources
        ):
            raise InputError(
                "a sweep needs one ber_sink or section_sink, and sources that have the settings "
                "first_frame and frames, as bit_source does"
            )
        return graph

    @cached_property
    def code(self) -> Code | None:
        profile = getattr(self.graph.wiring.order[0], "profile", None)
        return profile if isinstance(profile, Code) else None

    @cached_property
    def key(self) -> str:
        """A hash of all that decides the error rates: blocks, settings, wiring and code."""
        python = [content for name, content in self.files.items() if name.endswith(".py")]
        return _hash(self._structure, self._all_settings(), python)

    @cached_property
    def curve(self) -> str:
        """The same for all points that differ only in the swept value."""
        if isinstance(self.source, Flowgraph):
            return _hash(self._structure, self._all_settings(*NOISE_LEVELS, "snr"))
        return _hash(self._structure, list(self.files.values()), sorted(self.params.items()))

    @cached_property
    def _structure(self) -> list[Any]:
        wiring = self.graph.wiring
        place = {block: index for index, block in enumerate(wiring.order)}
        feeds = sorted((place[i.block], i.port, place[c.source]) for i, c in wiring.feeds.items())
        blocks = [(block.type_name(), *own_code(type(block), set())) for block in wiring.order]
        return [version("streamcodec"), feeds, blocks]

    def _all_settings(self, *left_out: str) -> list[dict[str, Any]]:
        def kept(block: Block) -> dict[str, Any]:
            ignored = {*_SET_BY_THE_SWEEP, *left_out, "seed" * _seeded_by_frame(block)}
            return {name: value for name, value in _settings(block).items() if name not in ignored}

        return [kept(block) for block in self.graph.wiring.order]

    @cached_property
    def files(self) -> dict[str, bytes]:
        if isinstance(self.source, Flowgraph):
            return {}
        _ = self.graph  # building it may import more
        return self.source.own_files()

    def frames_at_once(self, first_frame: int) -> int:
        """Few at first, so that a point that stops soon wastes little."""
        batch = self.code.batch_frames if self.code else 16
        return min(max(first_frame // 8, batch // 2, 1), 16 * batch)

    def instance(self, seed: int, first_frame: int, frames: int) -> Flowgraph:
        graph = copy.deepcopy(self.graph)
        for block in graph.wiring.order:
            if "seed" in _settings(block):
                # A generator that runs on from frame to frame would repeat itself in every piece.
                # Blocks that share a seed, as an interleaver and its inverse do, go on sharing one.
                own = splitmix.key(f"{vars(block)['seed']} {first_frame}", seed) >> 32
                vars(block)["seed"] = seed if _seeded_by_frame(block) else own
            if not block.ports().inputs:
                vars(block).update(first_frame=first_frame, frames=frames)
        return graph

    def run(self, seed: int, first_frame: int, frames: int) -> Outcome:
        graph = self.instance(seed, first_frame, frames)
        counts = np.zeros((frames, len(fields(Tally))), np.int64)
        # The BER sink comes last, so that its verdict on each frame stands.
        for meter in blocks_of(graph, "section_sink") + blocks_of(graph, "ber_sink"):
            meter.log = []
        graph.run(threads=1)
        for meter in blocks_of(graph, "section_sink") + blocks_of(graph, "ber_sink"):
            for numbers, columns in meter.log:
                for index, column in enumerate(fields(Tally)):
                    if column.name in columns:
                        counts[numbers - first_frame, index] = columns[column.name]
        if not counts[:, 0].all():
            raise InputError("some frames never reached the sink's reference input")
        channels = blocks_of(graph, "awgn")
        if len(channels) == 1 and channels[0].frame_seen:
            rate, samples = channels[0].frame_seen
            ebn0 = theory.ebn0_from_snr(channels[0].snr_at(rate), rate)
            return Outcome(first_frame, counts, round(ebn0, 6), rate, samples)
        return Outcome(
            first_frame, counts, self.value if self.swept == "ebn0_db" else None, None, None
        )


def _seeded_by_frame(block: Block) -> bool:
    return getattr(block, "seeded_by_frame", False)


def _hash(*parts: Any) -> str:
    with np.printoptions(threshold=sys.maxsize, floatmode="unique"):
        digest = hashlib.sha256(repr(parts).encode()).hexdigest()
    return "k" + digest[:20]  # the letter keeps spreadsheets from seeing a number
