"""Building a flowgraph from a Python file."""

import inspect
import sys
import threading
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from ..errors import InputError
from .block import Block
from .graph import Flowgraph

_IMPORTING = threading.RLock()


@contextmanager
def _blamed_on(path: Path) -> Iterator[None]:
    """Report an exception at the last line that ran in the user's file."""
    try:
        yield
    except SyntaxError as error:
        raise InputError(f"{error.filename}:{error.lineno}: {error.msg}") from error
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f":{frame.lineno}" for frame in frames if frame.filename == str(path)]
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        raise InputError(f"{path}{''.join(lines[-1:])}: {kind}{error}") from error


def import_file(path: Path) -> tuple[ModuleType, list[Path]]:
    """Run a user's Python file as a module. Like a script, it can import its neighbours.

    Also returns the neighbours that it used.
    """
    folder = path.resolve().parent
    module = ModuleType(f"streamcodec_file_{path.stem}")
    module.__file__ = str(path)
    source = path.read_bytes()
    with _IMPORTING, _blamed_on(path):
        before = set(sys.modules)
        sys.modules[module.__name__] = module
        sys.path.append(str(folder))
        try:
            exec(compile(source, str(path), "exec"), vars(module))
        finally:
            sys.path.pop(len(sys.path) - 1 - sys.path[::-1].index(str(folder)))
        new = sorted(set(sys.modules) - before)
        used = [
            name
            for name in new
            if getattr(sys.modules[name], "__file__", "") == str(folder / f"{name}.py")
        ]
        # Forgotten, so that another folder's file of the same name is not mistaken for one.
        for name in used:
            del sys.modules[name]
    return module, [folder / f"{name}.py" for name in used]


class PythonFlowgraph:
    """A file that defines `flowgraph`: a graph, or a function whose arguments are its params."""

    def __init__(self, path: Path) -> None:
        self._path = path
        module, self.imported = import_file(path)
        found = getattr(module, "flowgraph", None)
        if found is None:
            raise InputError(
                f"{path}: define `flowgraph`: a Flowgraph, or a function that makes one"
            )
        self._make = found if callable(found) else lambda: found
        self.defaults = {
            name: None if parameter.default is parameter.empty else parameter.default
            for name, parameter in inspect.signature(self._make).parameters.items()
        }

    def build(self, params: Mapping[str, Any]) -> Flowgraph:
        with _blamed_on(self._path):
            made = self._make(**params)
            if not isinstance(made, Block | Flowgraph):
                raise InputError(f"`flowgraph` gave {made!r:.60}, not a Flowgraph")
            return Flowgraph(made) if isinstance(made, Block) else made
