"""One point of a sweep: a flowgraph with every setting fixed, and the running of its frames."""

import copy
import hashlib
import inspect
import sys
import tempfile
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
from ..profiles import is_profile, profile_names, resolve
from ..runtime import Block, Flowgraph
from ..runtime.files import FlowgraphFile, shipped_flowgraphs
from ..runtime.registry import installed_blocks
from ..tally import Tally

Subject = str | Path | Code | Mapping[str, Any] | Flowgraph

NOISE_LEVELS = "ebn0_db", "snr_db", "gap_db"
_SET_BY_THE_SWEEP = {"name", "seed", "frames", "first_frame", "batch"}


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


def open_subject(subject: Subject) -> tuple[FlowgraphFile | Flowgraph, dict[str, Any]]:
    """The flowgraph that a subject stands for, and the parameters that it implies."""
    if isinstance(subject, Flowgraph):
        return subject, {}
    if is_profile(subject):
        return FlowgraphFile(shipped_flowgraphs()["ber"]), {"profile": resolve(subject)}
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
        wiring, digest = self.graph.wiring, hashlib.sha256(version("streamcodec").encode())
        place = {block: index for index, block in enumerate(wiring.order)}
        for block in wiring.order:
            settings = {k: v for k, v in _settings(block).items() if k not in _SET_BY_THE_SWEEP}
            feeds = sorted(
                (i.port, place[c.source]) for i, c in wiring.feeds.items() if i.block is block
            )
            with np.printoptions(threshold=sys.maxsize, floatmode="unique"):
                digest.update(repr((block.type_name(), settings, feeds)).encode())
            if not type(block).__module__.startswith("streamcodec."):
                digest.update(_source_of(type(block)))
        for name, content in self._files.items():
            digest.update(content * name.endswith(".py"))
        return "k" + digest.hexdigest()[:20]  # the letter keeps spreadsheets from seeing a number

    @cached_property
    def _files(self) -> dict[str, bytes]:
        if isinstance(self.source, Flowgraph):
            return {}
        return {path.name: path.read_bytes() for path in self.source.own_files()}

    def frames_at_once(self, first_frame: int) -> int:
        """Few at first, so that a point that stops soon wastes little."""
        batch = self.code.batch_frames if self.code else 16
        return min(max(first_frame // 8, batch // 2, 1), 16 * batch)

    def instance(self, seed: int, first_frame: int, frames: int) -> Flowgraph:
        graph = copy.deepcopy(self.graph)
        for block in graph.wiring.order:
            if "seed" in _settings(block):
                # A generator that runs on from frame to frame would repeat itself in every piece.
                own = splitmix.key(f"{graph.wiring.order.index(block)} {first_frame}", seed) >> 32
                vars(block)["seed"] = seed if getattr(block, "seeded_by_frame", False) else own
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

    def portable(self) -> "PortableProblem":
        if isinstance(self.source, Flowgraph):
            raise InputError(
                "a cluster needs a profile or a flowgraph file, not a Flowgraph object"
            )
        return PortableProblem(
            self.key, self.source.path.name, self._files, self.params, self.swept, self.value
        )


def _source_of(block: type) -> bytes:
    try:
        return inspect.getsource(block).encode()
    except (OSError, TypeError):  # typed into an interpreter
        code = block.process.__code__  # type: ignore[attr-defined]
        return repr(
            (code.co_code, code.co_names, [c for c in code.co_consts if not inspect.iscode(c)])
        ).encode()


_unpacked: dict[str, tuple[Problem, tempfile.TemporaryDirectory[str]]] = {}


class PortableProblem(NamedTuple):
    """A problem with the text of its files, for a machine that does not have them."""

    key: str
    main_file: str
    files: dict[str, bytes]
    params: Mapping[str, Any]
    swept: str
    value: Any

    def run(self, seed: int, first_frame: int, frames: int) -> Outcome:
        if not (found := _unpacked.get(self.key)):
            folder = tempfile.TemporaryDirectory()
            for name, content in self.files.items():
                Path(folder.name, name).write_bytes(content)
            file = FlowgraphFile(Path(folder.name, self.main_file))
            problem = Problem(file, self.params, self.swept, self.value)
            if problem.key != self.key:
                raise InputError("a worker has another version of streamcodec or of a block")
            found = _unpacked[self.key] = problem, folder
        return found[0].run(seed, first_frame, frames)
