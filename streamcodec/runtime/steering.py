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
            wishes = (
                self._inside(block, settings) if isinstance(block, Chain) else {block: settings}
            )
            changes = {each: self._checked(each, values) for each, values in wishes.items()}
        except InputError as error:
            raise InputError(f"block '{block.place.name}': {error}") from None
        for each, values in changes.items():
            self._asked[each] = self._asked.get(each, {}) | values
        return {each: values for each, values in changes.items() if values}

    def _checked(self, block: Block, settings: Mapping[str, Any]) -> dict[str, Any]:
        asked = self._asked.get(block, {})
        wanted = changed(block, settings, asked)
        values = differences(block, wanted, asked)
        if fixed := [name for name in values if is_fixed(type(block), name)]:
            raise SettingError(f"{fixed[0]} cannot change while the graph runs")
        block.check_settings(wanted)
        return values

    def _inside(self, chain: Chain, settings: Mapping[str, Any]) -> Changes:
        """What would differ in the chain and its blocks, if it were built anew."""
        before, after = (
            changed(chain, values, self._asked.get(chain, {})).netlist.blocks
            for values in ({}, settings)
        )
        own = chain.netlist.blocks
        if not list(map(type, own)) == list(map(type, before)) == list(map(type, after)):
            raise SettingError(
                "that would change the chain's blocks, which cannot be done as it runs"
            )
        found = zip(own, map(differences, before, after), strict=True)
        return {block: values for block, values in found if values}
