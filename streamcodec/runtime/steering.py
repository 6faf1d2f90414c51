"""Checking a change of settings against a running graph."""

from collections.abc import Mapping
from typing import Any

from ..support.errors import InputError, unknown
from ..support.settings import SettingError, changed, differences, is_fixed
from .block import Block, Chain
from .wiring import Wiring

Changes = dict[Block, dict[str, Any]]


class Steering:
    def __init__(self, wiring: Wiring) -> None:
        self._named = {chain.name: chain for chain in wiring.chains if chain.name}
        self._named |= {name: block for block, name in wiring.names.items()}
        self._known = {*wiring.names, *wiring.chains}
        self._asked: Changes = {}  # so far, as a block may not have taken them on yet

    def check(self, target: str | Block, settings: Mapping[str, Any]) -> Changes:
        """The new values for each block that they concern. All are valid, or none is returned."""
        block = self._named.get(target) if isinstance(target, str) else target
        if block is None or block not in self._known:
            raise unknown("block", getattr(target, "name", target), self._named)
        try:
            wanted = changed(block, settings, self._asked.get(block, {}))
            pairs = _counterparts(block, wanted) if isinstance(block, Chain) else [(block, wanted)]
            changes = {old: differences(old, new, self._asked.get(old, {})) for old, new in pairs}
            for old, values in changes.items():
                if fixed := [name for name in values if is_fixed(type(old), name)]:
                    raise SettingError(f"{fixed[0]} cannot change while the graph runs")
            for old, new in pairs:
                old.check_settings(new)
        except InputError as error:
            raise InputError(f"block '{block.place.name}': {error}") from None
        for old, values in changes.items():
            self._asked[old] = self._asked.get(old, {}) | values
        return {old: values for old, values in changes.items() if values}


def _counterparts(chain: Chain, wanted: Block) -> list[tuple[Block, Block]]:
    """The chain and its blocks, each with what it would be if the chain were built anew."""
    old, new = chain.netlist.blocks, wanted.netlist.blocks
    if list(map(type, old)) != list(map(type, new)):
        raise SettingError("that would change the chain's blocks, which cannot be done as it runs")
    return list(zip(old, new, strict=True))
