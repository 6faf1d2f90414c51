"""Getting a command's heavy libraries out of the garbage collector's way."""

import gc
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from typing import Any


def with_libraries_loaded(command: Callable[..., None]) -> Callable[..., None]:
    """Their objects live to the end, and sweeping them again and again takes an eighth of a short
    command. What the user's own code makes comes later, and is collected as usual."""

    @wraps(command)
    def loaded(**options: Any) -> None:
        gc.disable()
        for module in "..runtime", "..codec":
            import_module(module, __package__)
        gc.freeze()
        gc.enable()
        command(**options)

    return loaded
