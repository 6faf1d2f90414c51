"""Finding blocks by the names that flowgraph files use."""

import logging
from collections.abc import Iterable
from functools import cache
from importlib.metadata import entry_points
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


@cache
def installed_blocks() -> dict[str, type[Block]]:
    """The blocks of every entry point in the group, each of which is a block or a module."""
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
        found |= blocks_among(vars(loaded).values() if isinstance(loaded, ModuleType) else [loaded])
    return dict(sorted(found.items()))
