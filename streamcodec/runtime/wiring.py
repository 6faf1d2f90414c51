"""Turning chains into a checked graph: names, order, and ports that fit."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from ..support.errors import InputError
from .block import Block, Chain, Pin
from .items import Frames, Stretch
from .ports import Port


class WiringError(InputError):
    """A graph that cannot run, with the block at fault and the chain's index, if one is."""

    def __init__(self, message: str, block: Block, chain: int | None = None) -> None:
        super().__init__(message)
        self.block, self.chain = block, chain


@dataclass(frozen=True)
class Connection:
    source: Pin
    target: Pin
    chain: int

    @property
    def port(self) -> Port:
        return self.target.block.ports().inputs[self.target.port]

    @property
    def is_stream(self) -> bool:
        return not self.port.handler


class Wiring:
    def __init__(self, chains: Sequence[Block]) -> None:
        nets = [chain.netlist for chain in chains]
        parts = dict.fromkeys(block for net in nets for block in net.blocks)
        self.names = _unique_names([block for block in parts if not isinstance(block, Chain)])
        self.chains = [block for block in parts if block not in self.names]
        self.feeds: dict[Pin, Connection] = {}
        for index, net in enumerate(nets):
            for source, target in net.wires:
                self._connect(Connection(source, target, index))
        self.order = self._sorted()
        self.outputs = {block: dict(block.ports().outputs) for block in self.order}
        for block in self.order:
            self._check_inputs(block)
        for connection in self.feeds.values():
            self._carried(connection)
        used = {connection.source.block for connection in self.feeds.values()}
        for block in self.order:
            if self.outputs[block] and block not in used:
                name = self.names[block]
                raise WiringError(
                    f"the output of '{name}' leads nowhere. Connect it, if only to a null_sink.",
                    block,
                )

    def describe(self, connection: Connection) -> str:
        source, target = connection.source, connection.target
        output = f".{source.port}" if len(source.block.ports().outputs) > 1 else ""
        return f"{self.names[source.block]}{output} >> {self.names[target.block]}.{target.port}"

    def reach(
        self, blocks: Iterable[Block], upstream: bool = False, messages: bool = True
    ) -> set[Block]:
        """These blocks, and all that they feed, or all that feed them."""
        following: dict[Block, list[Block]] = {block: [] for block in self.names}
        for connection in self.feeds.values():
            ends = connection.source.block, connection.target.block
            if messages or connection.is_stream:
                following[ends[upstream]].append(ends[not upstream])
        found, waiting = set(), list(blocks)
        while waiting:
            if (block := waiting.pop()) not in found:
                found.add(block)
                waiting += following[block]
        return found

    def _connect(self, new: Connection) -> None:
        source, target = new.source.block, new.target.block
        old = self.feeds.setdefault(new.target, new)
        if not new.source.port:
            problem = f"'{self.names[source]}' is a sink, so nothing can follow it"
        elif not new.target.port:
            problem = f"'{self.names[target]}' is a source, so nothing can lead to it"
        elif old.source != new.source:
            fed_by = self.names[old.source.block]
            problem = f"{self.describe(new)}: that input is already fed by '{fed_by}'."
            if others := [port for port in target.ports().inputs if port != new.target.port]:
                problem += f" Did you mean {self.names[target]}.{others[0]}?"
            else:
                problem += " An input takes one stream, and only a message input closes a loop."
        else:
            return
        raise WiringError(problem, target, new.chain)

    def _sorted(self) -> list[Block]:
        sorter: TopologicalSorter[Block] = TopologicalSorter(dict.fromkeys(self.names, ()))
        streams = [connection for connection in self.feeds.values() if connection.is_stream]
        for connection in streams:
            sorter.add(connection.target.block, connection.source.block)
        try:
            return list(sorter.static_order())
        except CycleError as error:
            cycle = error.args[1]
            last = max(c.chain for c in streams if {c.source.block, c.target.block} <= set(cycle))
            path = " >> ".join(self.names[block] for block in cycle)
            message = (
                f"the streams form a cycle: {path}. Each block would wait for the one before, "
                "so a loop must pass through a message input."
            )
            raise WiringError(message, cycle[0], last) from None

    def _carried(self, connection: Connection) -> Port:
        """The types that can travel along it."""
        given = self.outputs[connection.source.block][connection.source.port]
        if not (carried := given.shared_with(connection.port)).kinds:
            raise WiringError(
                f"{self.describe(connection)}: '{self.names[connection.source.block]}' gives "
                f"{given}, but the input takes {connection.port}. Is a block missing between?",
                connection.target.block,
                connection.chain,
            )
        return carried

    def _check_inputs(self, block: Block) -> None:
        inputs, name = block.ports().inputs, self.names[block]
        fed = {port: self.feeds[pin] for port in inputs if (pin := Pin(block, port)) in self.feeds}
        streams = {port: self._carried(c) for port, c in fed.items() if c.is_stream}
        for port, wanted in inputs.items():
            if port not in fed and not (wanted.optional and (streams or wanted.handler)):
                raise WiringError(
                    f"the input '{port}' of '{name}' is open. Connect a source of {wanted} to it, "
                    f"as in `... >> {name}.{port}`.",
                    block,
                )
        if len(streams) > 1 and not any(
            all(carried.shared_with(Port((base,))).kinds for carried in streams.values())
            for base in (Frames, Stretch)
        ):
            given = ", ".join(f"{carried} on '{port}'" for port, carried in streams.items())
            raise WiringError(
                f"'{name}' cannot join {given}: frames join frames, and signals join signals.",
                block,
                max(connection.chain for connection in fed.values()),
            )
        for port, output in self.outputs[block].items():
            self.outputs[block][port] = streams.get(output.same_as or "", output)


def _unique_names(blocks: Sequence[Block]) -> dict[Block, str]:
    given = Counter(block.name for block in blocks)
    taken = set(given)
    names = {}
    for block in blocks:
        if block.name and given[block.name] > 1:
            raise WiringError(f"two blocks are named '{block.name}'", block)
        name, count = block.name or block.type_name(), 1
        while not block.name and name in taken:
            count += 1
            name = f"{block.type_name()}_{count}"
        taken.add(name)
        names[block] = name
    return names
