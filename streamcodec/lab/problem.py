"""One point of a sweep: a flowgraph with every setting fixed, and the running of its frames."""

import copy
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakSet

import numpy as np

from .. import splitmix
from ..arrays import Ints
from ..code import Code
from ..errors import InputError, unknown
from ..modem.modes import mode_or_profile, modes
from ..profiles import CodeLike, is_profile, profile_names
from ..runtime import Block, Flowgraph
from ..runtime.files import FlowgraphFile, shipped_flowgraphs
from ..runtime.stopwatch import run_time
from ..tally import Tally
from .calibration import blocks_of, calibrate, level
from .digests import digest, text_digest
from .fingerprint import Fingerprint

Subject = CodeLike | Flowgraph

NOISE_LEVELS = "ebn0_db", "snr_db", "gap_db"
_SET_BY_THE_SWEEP = {"frames", "first_frame", "batch"}
_WARM_UP_BATCH = 8  # where a batch has fewer frames, a spare one would slow a short sweep
_PREPARING = threading.Lock()
_warmed_up: WeakSet[FlowgraphFile | Flowgraph] = WeakSet()


class Outcome(NamedTuple):
    """What some frames in a row did."""

    first_frame: int
    counts: Ints  # (frames, the fields of Tally)
    seconds: float  # without any loading
    ebn0_db: float | None = None
    rate: float | None = None
    samples: int | None = None

    def tally(self, frames: int | None = None) -> Tally:
        return Tally(*self.counts[:frames].sum(axis=0).tolist())

    @property
    def failed(self) -> Ints:
        """As places among these frames."""
        return np.flatnonzero(self.counts[:, 1])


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


class Identity(NamedTuple):
    """All that decides a problem's error rates."""

    key: str
    outside: dict[str, str]  # a digest for each package and file
    paths: set[Path]  # the files that its blocks may read or write
    doubt: str  # why the key matches no other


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
    def identity(self) -> Identity:
        return self._identity()

    @property
    def key(self) -> str:
        return self.identity.key

    def curve(self) -> str:
        """Of a problem that sweeps nothing: what all the points of a sweep over it share."""
        try:
            return self._identity(*NOISE_LEVELS, "snr").key
        except InputError:  # the swept parameter has no default
            files = {} if isinstance(self.source, Flowgraph) else self.source.own_files()
            return _short(digest(list(map(text_digest, files.values())), self.params))

    def _identity(self, *left_out: str) -> Identity:
        wiring = self.graph.wiring
        python = {name: text for name, text in self.files.items() if name.lower().endswith(".py")}
        folder = (
            Path.cwd() if isinstance(self.source, Flowgraph) else self.source.path.absolute().parent
        )
        fingerprint = Fingerprint(folder, [folder / name for name in python])

        def described(block: Block) -> tuple[type, dict[str, Any]]:
            ignored = {"seed"} if _seeded_by_frame(block) else set()
            ignored |= set() if block.ports().inputs else _SET_BY_THE_SWEEP
            ignored |= set(left_out) if block in blocks_of(self.graph, "awgn") else set()
            state = fingerprint.state_of(block)
            return type(block), {name: state[name] for name in state if name not in ignored}

        place = {block: index for index, block in enumerate(wiring.order)}
        feeds = sorted((place[i.block], i.port, place[c.source]) for i, c in wiring.feeds.items())
        found = fingerprint.take(
            [described(block) for block in wiring.order if wiring.outputs[block]],
            [described(block) for block in wiring.order if not wiring.outputs[block]],
        )
        order = [bool(wiring.outputs[block]) for block in wiring.order]
        key = _short(digest(found, feeds, order, list(map(text_digest, python.values()))))
        paths = {*fingerprint.paths, *self.graph.built_from}
        return Identity(key, fingerprint.outside, paths, fingerprint.doubt)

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
            seed = noise_seed if block.ports().inputs else payload_seed
            if "seed" in _settings(block):
                # A generator that runs on from frame to frame would repeat itself in every piece.
                # Blocks that share a seed, as an interleaver and its inverse do, go on sharing one.
                own = splitmix.key(f"{vars(block)['seed']} {first_frame}", seed) >> 32
                vars(block)["seed"] = seed if _seeded_by_frame(block) else own
            if not block.ports().inputs:
                vars(block).update(first_frame=first_frame, frames=frames)
        for channel, measured in zip(blocks_of(graph, "awgn"), calibration, strict=False):
            channel.measured = measured
        return graph

    @cached_property
    def _calibration(self) -> list[dict[str, Any]]:
        found: list[dict[str, Any]] = []
        for index in range(len(blocks_of(self.graph, "awgn"))):
            found.append(calibrate(self.graph, index, partial(self._instance, found)))
        return found

    @cached_property
    def _prepared(self) -> Any:
        """An untimed frame lets blocks import and build what they need, unless it takes long."""
        warm = self.swept in NOISE_LEVELS and self.source in _warmed_up
        if not warm and (not self.code or self.code.batch_frames >= _WARM_UP_BATCH):
            self.instance(0, 0, 1).run(threads=1)
            _warmed_up.add(self.source)
        return self._calibration

    def run(self, seed: int, first_frame: int, frames: int) -> Outcome:
        with _PREPARING:
            _ = self._prepared
        began = run_time()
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
        asked = self.value if self.swept == "ebn0_db" else None
        return Outcome(first_frame, counts, run_time() - began, *level(graph) or (asked,))


def _seeded_by_frame(block: Block) -> bool:
    return getattr(block, "seeded_by_frame", False)


def _short(digest: str) -> str:
    return "k" + digest[:20]  # the letter keeps spreadsheets from seeing a number
