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

from ...support.errors import InputError
from ..block import Block
from ..graph import Flowgraph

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


@contextmanager
def _beside(path: Path, used: set[str]) -> Iterator[None]:
    """Let a user's file import its neighbours, as a script can, and note their names in `used`."""
    folder = path.absolute().parent
    with _IMPORTING, _blamed_on(path):
        before = set(sys.modules)
        sys.path.append(str(folder))
        try:
            yield
        finally:
            sys.path.pop(len(sys.path) - 1 - sys.path[::-1].index(str(folder)))
            for name in set(sys.modules) - before:
                stem, module = name.replace(".", "/"), sys.modules[name]
                file = getattr(module, "__file__", None)
                found = {
                    own
                    for own in (f"{stem}.py", f"{stem}/__init__.py")
                    if file == str(folder / own)
                }
                if found and not name.startswith("streamcodec"):
                    used |= found
                    # Forgotten, so that another folder's file of that name is not mistaken for it.
                    del sys.modules[name]


def import_file(path: Path, used: set[str]) -> ModuleType:
    """Run a user's Python file as a module."""
    module = ModuleType(f"streamcodec_file_{path.stem}")
    module.__file__ = str(path)
    source = path.read_bytes()
    with _beside(path, used):
        sys.modules[module.__name__] = module
        exec(compile(source, str(path), "exec"), vars(module))
    return module


class PythonFlowgraph:
    """A file that defines `flowgraph`: a graph, or a function whose arguments are its params."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.imported: set[str] = set()
        module = import_file(path, self.imported)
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
        with _beside(self._path, self.imported):
            made = self._make(**params)
            if not isinstance(made, Block | Flowgraph):
                raise InputError(f"`flowgraph` gave {made!r:.60}, not a Flowgraph")
            return Flowgraph(made) if isinstance(made, Block) else made
