"""Turning chains into a checked graph: names, order, and ports that fit."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from ..errors import InputError
from .block import Block, Inlet, links_of
from .items import Frames
from .ports import Port


class WiringError(InputError):
    """A graph that cannot run, with the block at fault and the chain's index, if one is."""

    def __init__(self, message: str, block: Block, chain: int | None = None) -> None:
        super().__init__(message)
        self.block, self.chain = block, chain


@dataclass(frozen=True)
class Connection:
    source: Block
    target: Inlet
    chain: int


class Wiring:
    def __init__(self, chains: Sequence[Block]) -> None:
        rows = [links_of(chain) for chain in chains]
        self.names = _unique_names([link.block for row in rows for link in row])
        self.feeds: dict[Inlet, Connection] = {}
        for index, row in enumerate(rows):
            for source, target in pairwise(row):
                self._connect(Connection(source.block, target, index))
        self.order = self._sorted()
        self.outputs: dict[Block, Port | None] = {}
        for block in self.order:
            self._check_inputs(block)
        used = {connection.source for connection in self.feeds.values()}
        for block in self.order:
            if self.outputs[block] and block not in used:
                name = self.names[block]
                raise WiringError(
                    f"the output of '{name}' leads nowhere. Connect it, if only to a null_sink.",
                    block,
                )

    def describe(self, connection: Connection) -> str:
        target = connection.target
        return f"{self.names[connection.source]} >> {self.names[target.block]}.{target.port}"

    def _connect(self, new: Connection) -> None:
        source, target = new.source, new.target.block
        old = self.feeds.setdefault(new.target, new)
        if not source.ports().output:
            problem = f"'{self.names[source]}' is a sink, so nothing can follow it"
        elif not target.ports().inputs:
            problem = f"'{self.names[target]}' is a source, so nothing can lead to it"
        elif old.source is not source:
            problem = (
                f"{self.describe(new)}: that input is already fed by '{self.names[old.source]}'."
            )
            if others := [port for port in target.ports().inputs if port != new.target.port]:
                problem += f" Did you mean {self.names[target]}.{others[0]}?"
            else:
                problem += " An input takes one stream, and a graph has no cycles."
        else:
            return
        raise WiringError(problem, target, new.chain)

    def _sorted(self) -> list[Block]:
        sorter: TopologicalSorter[Block] = TopologicalSorter(dict.fromkeys(self.names, ()))
        for connection in self.feeds.values():
            sorter.add(connection.target.block, connection.source)
        try:
            return list(sorter.static_order())
        except CycleError as error:
            cycle = error.args[1]
            last = max(
                c.chain for c in self.feeds.values() if {c.source, c.target.block} <= set(cycle)
            )
            path = " >> ".join(self.names[block] for block in cycle)
            message = f"the blocks form a cycle: {path}. Remove one of these connections."
            raise WiringError(message, cycle[0], last) from None

    def _check_inputs(self, block: Block) -> None:
        ports, name = block.ports(), self.names[block]
        self.outputs[block] = ports.output
        fed = {port: self.feeds.get(Inlet(block, port)) for port in ports.inputs}
        joins = sum(map(bool, fed.values())) > 1
        for port, connection in fed.items():
            wanted = ports.inputs[port]
            if not connection:
                if wanted.optional and any(fed.values()):
                    continue
                raise WiringError(
                    f"the input '{port}' of '{name}' is open. Connect a source of {wanted} to it, "
                    f"as in `... >> {name}.{port}`.",
                    block,
                )
            given = self.outputs[connection.source]
            assert given
            if not wanted.accepts(given):
                problem = (
                    f"gives {given}, but the input takes {wanted}. Is a block missing between?"
                )
            elif joins and not Port((Frames,)).accepts(given):
                problem = f"gives {given}, which has no frame numbers to join on."
            else:
                if port == ports.same_as:
                    self.outputs[block] = given
                continue
            message = f"{self.describe(connection)}: '{self.names[connection.source]}' {problem}"
            raise WiringError(message, block, connection.chain)


def _unique_names(blocks: Sequence[Block]) -> dict[Block, str]:
    distinct = list(dict.fromkeys(blocks))
    given = Counter(block.name for block in distinct)
    taken = set(given)
    names = {}
    for block in distinct:
        if block.name and given[block.name] > 1:
            raise WiringError(f"two blocks are named '{block.name}'", block)
        name, count = block.name or block.type_name(), 1
        while not block.name and name in taken:
            count += 1
            name = f"{block.type_name()}_{count}"
        taken.add(name)
        names[block] = name
    return names
