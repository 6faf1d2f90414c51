"""Finding blocks by the names that flowgraph files use."""

import logging
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from inspect import getmembers
from types import ModuleType

from .block import Block, Chain
from .ports import methods_of

GROUP = "streamcodec.blocks"


def blocks_among(candidates: Iterable[object]) -> dict[str, type[Block]]:
    return {
        candidate.type_name(): candidate
        for candidate in candidates
        if isinstance(candidate, type)
        and issubclass(candidate, Block)
        and (methods_of(candidate) or Chain in candidate.__mro__[1:])
    }


def find_block(type_name: str) -> type[Block] | None:
    """One of ours is found without importing all the others."""
    own = getattr(import_module(GROUP), type_name.title().replace("_", ""), None)
    return blocks_among([own]).get(type_name) or installed_blocks().get(type_name)


@cache
def installed_blocks() -> dict[str, type[Block]]:
    """The blocks of every entry point in the group, each of which is a block or a module."""
    from importlib.metadata import entry_points

    found: dict[str, type[Block]] = {}
    # Ours come last, so that no package changes what a shipped flowgraph means.
    for entry in sorted(entry_points(group=GROUP), key=lambda entry: entry.name == "streamcodec"):
        try:
            loaded = entry.load()
        except Exception as error:
            if entry.name == "streamcodec":
                raise
            logging.getLogger("streamcodec").warning(
                "Skipping the blocks of %s: %r", entry.value, error
            )
            continue
        found |= blocks_among(
            dict(getmembers(loaded)).values() if isinstance(loaded, ModuleType) else [loaded]
        )
    return dict(sorted(found.items()))
