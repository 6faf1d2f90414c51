"""Blocks, and the chains that `>>` makes of them."""

import logging
import re
import threading
from collections.abc import Iterable, Sequence, Sized
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from ..errors import InputError, unknown
from ..settings import Checked, setting
from .items import Frames, Item
from .ports import Ports, ports_of

Output = Item | Iterable[Item] | None


@dataclass
class Place:
    """What a block knows of the run that it is part of."""

    name: str
    ordinal: int  # among the graph's blocks of its type, so that twins draw different noise
    stopping: threading.Event  # set when the graph is told to stop; wait on it, never sleep
    values: int = 0  # given out so far
    busy_seconds: float = 0.0  # of processor time
    queues: Sequence[Sized] = ()  # the batches that wait at each input
    files: dict[object, bool] = field(default_factory=dict)  # the run's, and whether it writes them
    built_from: Sequence[Path] = ()  # the flowgraph's file and its imports

    def __deepcopy__(self, _: Any) -> "Place":
        return Place(self.name, self.ordinal, threading.Event())


class Block(metaclass=Checked):
    """One step of a flowgraph. Its fields are its settings.

    A subclass defines `process`, whose annotations are its ports. A source's takes nothing and
    yields items, a sink's returns None, and any other returns an item, several, or None.
    """

    name: str | None = setting(None, about="what results and errors call the block")

    parallel: ClassVar[bool] = False  # heavy and stateless: give it every core
    waits: ClassVar[bool] = False  # may wait for a pipe, device or clock: give it a thread

    def __enter__(self) -> Self:
        """Open files and devices, and reset any state, before the first item."""
        return self

    def __exit__(self, *failure: Any) -> None:
        """Close them, however the run ended."""

    def flush(self) -> Output:
        """The leftovers, once the input has ended."""
        return None

    def finished(self) -> bool:
        """Whether the block wants no more input. What feeds only it then stops."""
        return False

    def unmatched(self, port: str, frames: Frames) -> None:
        """A join got these frames on one input, and another input skipped them."""
        logging.getLogger("streamcodec").warning(
            "%s: %d frames on '%s' had no partner and were dropped",
            self.place.name,
            len(frames),
            port,
        )

    def result(self) -> Any:
        """A dataclass of the results so far, or None. Another thread may ask at any time."""
        return None

    @cached_property
    def place(self) -> Place:
        return Place(self.name or self.type_name(), 0, threading.Event())

    @classmethod
    def type_name(cls) -> str:
        """The block's `type` in a flowgraph file."""
        return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", cls.__name__).lower()

    @classmethod
    def ports(cls) -> Ports:
        if not (process := getattr(cls, "process", None)):
            raise InputError(f"{cls.__name__} has no `process` method")
        return ports_of(process)

    def inlet(self, port: str | None = None) -> "Inlet":
        """One of the block's inputs, by default the first. `block.reference` is short for this."""
        inputs = self.ports().inputs
        if port is not None and port not in inputs:
            raise unknown("input", port, inputs)
        return Inlet(self, port or next(iter(inputs), ""))

    def __rshift__(self, following: "Block | Inlet") -> "Chain":
        if not isinstance(following, Block | Inlet):
            raise InputError(f"`>>` leads to a block, as in Gain(), not to {following!r:.60}")
        return _Joined(parts=(self, following))

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if hasattr(type(self), "process") and name in self.ports().inputs:
                return self.inlet(name)
            raise AttributeError(f"{type(self).__name__} has no attribute or input '{name}'")


@dataclass(frozen=True)
class Inlet:
    block: Block
    port: str


class Chain(Block):
    """Blocks in a row, usable wherever one block is. A subclass defines `expand`."""

    def expand(self) -> Block:
        raise NotImplementedError

    @cached_property
    def links(self) -> list[Inlet]:
        return links_of(self.expand())

    def inlet(self, port: str | None = None) -> Inlet:
        return self.links[0].block.inlet(port)


class _Joined(Chain):
    parts: tuple[Any, ...]

    @cached_property
    def links(self) -> list[Inlet]:
        return [link for part in self.parts for link in links_of(part)]


def links_of(part: Block | Inlet) -> list[Inlet]:
    """The plain blocks along a chain, each with the input at which the chain enters it."""
    if isinstance(part, Chain):
        return part.links
    return [part if isinstance(part, Inlet) else part.inlet()]
