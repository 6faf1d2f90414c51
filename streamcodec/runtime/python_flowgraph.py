"""Building a flowgraph from a Python file."""

import inspect
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from ..errors import InputError
from .block import Block
from .graph import Flowgraph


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


def import_file(path: Path) -> ModuleType:
    """Run a user's Python file as a module. Like a script, it can import its neighbours."""
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.append(folder)
    module = ModuleType(f"streamcodec_file_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    with _blamed_on(path):
        exec(compile(path.read_bytes(), str(path), "exec"), vars(module))
    return module


class PythonFlowgraph:
    """A file that defines `flowgraph`: a graph, or a function whose arguments are its params."""

    def __init__(self, path: Path) -> None:
        self._path = path
        found = getattr(import_file(path), "flowgraph", None)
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
