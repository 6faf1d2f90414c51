"""The text of a user's block and of all their own code that it uses, so that edits are noticed."""

import inspect
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np

_LIBRARIES = sysconfig.get_path("stdlib"), sysconfig.get_path("purelib")


def _is_own(thing: Any) -> bool:
    name = thing.__name__ if inspect.ismodule(thing) else thing.__module__ or ""
    file = str(getattr(inspect.getmodule(thing), "__file__", None) or "")
    if name.partition(".")[0] in ("streamcodec", "builtins"):
        return False
    return bool(file or not inspect.ismodule(thing)) and not (
        file.startswith(_LIBRARIES) or "-packages" in file
    )


def _code(code: CodeType, scope: dict[str, Any], seen: set[int]) -> Iterator[str]:
    yield repr((code.co_code, code.co_names))
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code(constant, scope, seen)
        else:
            yield repr(sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant)
    for name in code.co_names:
        if name in scope:
            yield from own_code(scope[name], seen)


def own_code(thing: Any, seen: set[int]) -> Iterator[str]:
    """Functions by their bytecode, modules by their text, and plain data by its value."""
    thing = getattr(thing, "py_func", None) or getattr(thing, "fget", None) or thing
    if isinstance(thing, int | float | complex | str | bytes):
        yield repr(thing)
    elif isinstance(thing, np.ndarray):
        yield thing.tobytes().hex()
    elif id(thing) not in seen:
        seen.add(id(thing))
        parts: list[Any] = list(thing) if isinstance(thing, tuple) else []
        if inspect.isfunction(thing) and _is_own(thing):
            yield from _code(thing.__code__, thing.__globals__, seen)
            closed = inspect.getclosurevars(thing).nonlocals.values()
            parts = [*closed, *(thing.__defaults__ or ())]
        elif inspect.isclass(thing) and _is_own(thing):
            hooks = "__enter__", "__exit__", "__post_init__"
            members = [v for k, v in vars(thing).items() if k in hooks or not k.startswith("__")]
            parts = [*thing.__bases__, *members]
        elif inspect.ismodule(thing) and _is_own(thing):
            yield Path(str(thing.__file__)).read_bytes().hex()
        for part in parts:
            yield from own_code(part, seen)
