"""Blocks, and the chains that `>>` makes of them."""

import logging
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

from ..support.errors import InputError, unknown
from ..support.settings import Checked, setting
from .items import Frames, Item
from .place import Place
from .ports import OUTPUT, Ports, methods_of, ports_of

Output = Item | Iterable[Item] | None


class Block(metaclass=Checked):
    """One step of a flowgraph. Its fields are its settings.

    A subclass defines `process`, whose annotations are its ports. A source's takes nothing and
    yields items, a sink's returns None, and any other returns an item, several, or None. To have
    several outputs, it returns a NamedTuple. Methods marked `@receives` are message inputs.
    """

    name: str | None = setting(None, about="what results and errors call the block", fixed=True)

    parallel: ClassVar[bool] = False  # heavy and stateless: give it every core
    pipelined: ClassVar[bool] = False  # heavy, but with state: give it a core if one is spare
    waits: ClassVar[bool] = False  # may wait for a pipe or a device: give it a thread
    # Its output's `power` is exact, so that a sweep need not measure it. This is not inherited.
    declares_power: ClassVar[bool] = False

    def __enter__(self) -> Self:
        """Open files and devices, and reset any state, before the first item."""
        return self

    def __exit__(self, *failure: Any) -> None:
        """Close them, however the run ended. No other method is running by then."""

    def flush(self) -> Output:
        """The leftovers, once the input has ended."""
        return None

    def finished(self) -> bool:
        """Whether the block wants no more input. What feeds only it then stops."""
        return False

    def ready_for_input(self) -> bool:
        """False holds back its streams, until a message or a timer changes that."""
        return True

    def check_settings(self, wanted: Self) -> None:
        """Raise InputError if the block, as it is running, cannot take on those of `wanted`."""

    def apply_settings(self, values: Mapping[str, Any]) -> None:
        """Take on checked values. While a graph runs, use its `set`."""
        vars(self).update(values)
        self.settings_changed(values.keys())

    def settings_changed(self, names: Collection[str]) -> None:
        """These settings have just got new values, between two batches."""

    def worth_waiting_for(self) -> bool:
        """Whether a stop should wait while the block is busy, as it has something to save."""
        own = type(self)
        saves = own.flush is not Block.flush or own.__exit__ is not Block.__exit__
        return saves and bool(self.ports().inputs)

    def is_prompt(self) -> bool:
        """Whether a block that `waits` always returns soon, as for a file and unlike a pipe."""
        return False

    def unmatched(self, port: str, frames: Any) -> None:
        """A join got these frames or samples on one input, and another input skipped them."""
        logging.getLogger("streamcodec").warning(
            "%s: %d %s on '%s' had no partner and were dropped",
            self.place.name,
            len(frames),
            "frames" if isinstance(frames, Frames) else "samples",
            port,
        )

    def result(self) -> Any:
        """A dataclass of the results so far, or None. Another thread may ask at any time."""
        return None

    @cached_property
    def place(self) -> Place:
        return Place(self.name or self.type_name())

    @classmethod
    def type_name(cls) -> str:
        """The block's `type` in a flowgraph file."""
        return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", cls.__name__).lower()

    @classmethod
    def ports(cls) -> Ports:
        return ports_of(cls)

    @property
    def netlist(self) -> "Netlist":
        ports = self.ports()
        inputs = {name: (Pin(self, name),) for name in ports.inputs}
        outputs = {name: Pin(self, name) for name in ports.outputs}
        return Netlist((self,), (), inputs, outputs, self, self)

    def _port_names(self) -> Collection[str]:
        return self.netlist.port_names if methods_of(type(self)) else ()

    def at_port(self, name: str) -> "Chain":
        """The block, entered or left at this port. `block.reference` is short for this."""
        return Chain.wired(self.netlist.through(name))

    def __rshift__(self, following: "Block") -> "Chain":
        if not isinstance(following, Block):
            if isinstance(owner := getattr(following, "__self__", None), Block):
                owner.ports()  # refuses a handler that hides the input of its name
            raise InputError(f"`>>` leads to a block, as in Gain(), not to {following!r:.60}")
        return Chain.wired(self.netlist.then(following.netlist))

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name[0] != "_" and name not in (OUTPUT, "netlist") and name in self._port_names():
                return self.at_port(name)
            raise AttributeError(f"{type(self).__name__} has no attribute or port '{name}'")


@dataclass(frozen=True)
class Pin:
    """One port of one plain block. No port has the empty name."""

    block: Block
    port: str


@dataclass(frozen=True)
class Netlist:
    """Blocks, the wires between them, and the ports that they offer, with the default first."""

    blocks: tuple[Block, ...]  # with the chains that they stand in
    wires: tuple[tuple[Pin, Pin], ...]
    inputs: Mapping[str, tuple[Pin, ...]]
    outputs: Mapping[str, Pin]
    first: Block  # the blocks to blame for an input or an output that is not there
    last: Block

    @property
    def port_names(self) -> list[str]:
        return [*self.inputs, *self.outputs]

    @property
    def entry(self) -> tuple[Pin, ...]:
        return next(iter(self.inputs.values()), (Pin(self.first, ""),))

    @property
    def exit(self) -> Pin:
        return next(iter(self.outputs.values()), Pin(self.last, ""))

    def through(self, port: str) -> "Netlist":
        if port not in self.port_names:
            raise unknown("port", port, self.port_names)

        def led_by_it(ports: Mapping[str, Any]) -> Mapping[str, Any]:
            return {port: ports[port], **ports} if port in ports else ports

        return replace(self, inputs=led_by_it(self.inputs), outputs=led_by_it(self.outputs))

    def then(self, following: "Netlist") -> "Netlist":
        joint = tuple((self.exit, pin) for pin in following.entry)
        return Netlist(
            tuple(dict.fromkeys(self.blocks + following.blocks)),
            tuple(dict.fromkeys(self.wires + joint + following.wires)),
            self.inputs,
            following.outputs,
            self.first,
            following.last,
        )


class Chain(Block):
    """Several blocks, usable wherever one block is. A subclass defines `expand`."""

    def expand(self) -> Block:
        """Blocks in a row, as `a >> b`, or in any shape, from `Chain.of`."""
        raise NotImplementedError

    @cached_property
    def netlist(self) -> Netlist:
        self._unfinished = True
        try:
            inner = self.expand().netlist
        except AttributeError as error:  # Python would take it to mean that `netlist` is missing
            raise InputError(f"{type(self).__name__}.expand: {error}") from error
        finally:
            self._unfinished = False
        return replace(inner, blocks=(self, *inner.blocks))

    def _constructed(self) -> None:
        self._unfinished = False

    def _port_names(self) -> Collection[str]:
        """None while its own code builds it, which may ask for an attribute that it lacks."""
        return () if vars(self).get("_unfinished", True) else self.netlist.port_names

    @staticmethod
    def of(
        *chains: Block,
        inputs: Mapping[str, Block | Sequence[Block]] | None = None,
        outputs: Mapping[str, Block] | None = None,
    ) -> "Chain":
        """Connected blocks with named ports. An input may lead to several blocks. By default, the
        inputs are the first block's, and the outputs the last one's.

        Chain.of(tone >> add.second, inputs={"signal": add}, outputs={"sum": add})
        """
        fed = {k: [v] if isinstance(v, Block) else v for k, v in (inputs or {}).items()}
        tapped = outputs or {}
        parts = [*(b for blocks in fed.values() for b in blocks), *chains, *tapped.values()]
        if not parts or not all(isinstance(part, Block) for part in parts):
            raise InputError("a chain and its ports are made of blocks, as in a >> b and b.second")
        nets = [part.netlist for part in parts]
        entries = {
            name: tuple(dict.fromkeys(pin for block in blocks for pin in block.netlist.entry))
            for name, blocks in fed.items()
        }
        exits = {name: block.netlist.exit for name, block in tapped.items()}
        return Chain.wired(
            Netlist(
                tuple(dict.fromkeys(block for net in nets for block in net.blocks)),
                tuple(dict.fromkeys(wire for net in nets for wire in net.wires)),
                nets[0].inputs if inputs is None else entries,
                nets[-1].outputs if outputs is None else exits,
                nets[0].first,
                nets[-1].last,
            )
        )

    @staticmethod
    def wired(netlist: Netlist) -> "Chain":
        chain = Chain()
        vars(chain)["netlist"] = netlist
        return chain
