"""Everything that a flowgraph's results depend on, so that a sweep notices any change.

cloudpickle walks the data. Its own pickles of functions and classes would not do: they name what
can be imported without looking inside it, and hold ids, paths and line numbers.
"""

import dataclasses
import dis
import hashlib
import inspect
import os
import re
import secrets
import sys
import sysconfig
import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePath
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import cloudpickle  # type: ignore[import-untyped]
from pydantic.fields import FieldInfo

from ..codes.sparc.code import Code
from ..runtime import Block
from . import digests

_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
_STATELESS = type(threading.Lock()), type(threading.RLock())
_LONGEST_PATH = 4096
# What f"taps_{n}.npy", "taps_%d.npy" or "*.npy" leaves of a file's name.
_ENDING = re.compile(r"(?:\S*[%}*]\w*|_\w*)?(\.[A-Za-z]\w*)")


class Fingerprint(cloudpickle.Pickler):  # type: ignore[misc]
    """Takes in values, the user's code that they lead to, and the files that either names."""

    def __init__(self, folder: Path, texts: Collection[Path]) -> None:
        """`folder` is the flowgraph's. The caller hashes the source of the files in `texts`, so
        their bytecode is left out, and Python's version does not matter."""
        self._hash = hashlib.sha256()
        super().__init__(SimpleNamespace(write=self._hash.update), protocol=5)
        self._folder, self._texts = str(folder), set(texts)
        self._folders = dict.fromkeys([Path.cwd(), folder])
        self._found: list[Any] = []  # the user's functions, classes and modules
        self._places: dict[int, int] = {}
        self._names: set[str] = set()  # any text may be the name of a file
        self.outside: dict[str, str] = {}  # a digest for each package and file
        self.paths = set(texts)
        self.doubt = ""  # why this fingerprint matches no other

    def take(self, settings: Any, outputs: Any) -> str:
        """The digest. Files that only `outputs` names are written, so their content is left out."""
        try:
            self.dump(outputs)
            self.paths.update(path for _, path in self._named(self._names))
            self._names = set()
            self.dump(settings)
            in_settings = set(self._names)
            for thing in self._found:  # which grows
                self.dump(self._parts(thing))
            for name, path in self._named(self._names):
                self._read(name, path, name in in_settings)
            for name in "streamcodec", "streamcodec.blocks":
                self.outside[name] = digests.package_digest(name)
        except Exception as error:  # pickling runs the code of whatever it meets
            self.doubt = str(error) or type(error).__name__
            return secrets.token_hex()
        return digests.digest(
            self._hash.hexdigest(),
            sorted(self.outside.items()),
            [(name, os.environ[name]) for name in sorted(self._names.intersection(os.environ))],
            [digests.library_version(name) for name in digests.NUMERICAL_LIBRARIES],
        )

    def persistent_id(self, thing: Any) -> Any:
        """What stands for `thing` in the pickle, or None if that is the thing itself."""
        kind = type(thing)
        if kind in (int, float, bytes, tuple, list, dict):
            return None
        if kind is str or isinstance(thing, PurePath):
            self._names.add(str(thing))
            return ascii(self._portable(str(thing))).encode()
        if kind in (set, frozenset):
            return "set", sorted(thing, key=repr)
        if kind is Code:
            return repr(thing).encode()
        if kind in _STATELESS:
            return b"lock"
        if isinstance(thing, Block):
            return kind, self.state_of(thing)
        if isinstance(thing, FieldInfo):
            return thing.default, thing.default_factory
        if isinstance(thing, cached_property):
            return (thing.func,)
        if kind.__module__.startswith(("functools", "numba")) and hasattr(thing, "__wrapped__"):
            return kind, thing.__wrapped__, getattr(thing, "targetoptions", None)
        if inspect.isbuiltin(thing) and self._is_users(thing.__module__ or "builtins"):
            return thing.__name__, sys.modules.get(thing.__module__), thing.__self__
        if isinstance(thing, FunctionType | type | ModuleType) and self._is_users(_home(thing)):
            if self._places.setdefault(id(thing), len(self._found)) == len(self._found):
                self._found.append(thing)
            return self._places[id(thing)]
        return None

    def state_of(self, block: Block) -> dict[str, Any]:
        """Its settings, and what a user's block has made of them."""
        settings = {field.name: getattr(block, field.name) for field in dataclasses.fields(block)}
        state = settings | vars(block) if self._is_users(type(block).__module__) else settings
        return {name: value for name, value in state.items() if name not in ("name", "place")}

    def _is_users(self, module: str) -> bool:
        """Whether it is no installed library. Either way, its files join the fingerprint."""
        top = module.partition(".")[0]
        if top in ("streamcodec", "pydantic", "pydantic_core", *digests.NUMERICAL_LIBRARIES):
            return False
        file = getattr(sys.modules.get(module) or sys.modules.get(top), "__file__", None) or ""
        if top == "__main__":  # a script also holds the sweep's own rules, which may change
            return True
        if {"site-packages", "dist-packages"} & set(Path(file).parts):
            self.outside[top] = digests.package_digest(top)
            return False
        if top in sys.stdlib_module_names and (not file or file.startswith(_STANDARD_LIBRARY)):
            return False
        if os.path.isfile(file) and module not in self.outside:
            self.outside[module] = digests.file_digest(Path(file))
        return True

    def _parts(self, thing: Any) -> Any:
        if isinstance(thing, FunctionType):
            return self._function_parts(thing)
        members = [(name, part) for name, part in vars(thing).items() if _written(name, part)]
        if isinstance(thing, ModuleType):
            return members
        fields = dataclasses.fields(thing) if dataclasses.is_dataclass(thing) else ()
        defaults = [(field.default, field.default_factory) for field in fields]
        return thing.__name__, type(thing), list(thing.__bases__), members, defaults

    def _function_parts(self, function: FunctionType) -> Any:
        code, scope = function.__code__, function.__globals__
        codes, file = list(_nested(code)), Path(code.co_filename).absolute()
        self._folders[file.parent] = None
        self.paths.add(file)
        constants = [value for inner in codes for value in _constants(inner.co_consts)]
        self._names.update(value for value in constants if isinstance(value, str))
        names = {name for inner in codes for name in inner.co_names if not name.startswith("__")}
        if file in self._texts:
            # Only their columns tell apart two lambdas on one line.
            columns = [end or 0 for *_, end in code.co_positions() if code.co_name == "<lambda>"]
            body: Any = code.co_qualname, code.co_firstlineno, max(columns, default=0)
        else:
            body = [_instructions(inner) for inner in codes]
        return (
            body,
            [(name, scope[name]) for name in sorted(names) if name in scope],
            [module for inner in codes for module in _late_imports(inner, scope)],
            function.__closure__,
            list(function.__defaults__ or ()),
            function.__kwdefaults__,
            vars(function),
        )

    def _portable(self, text: str) -> str:
        """Without the flowgraph's folder, which may move."""
        return "." + text.removeprefix(self._folder) if text.startswith(self._folder) else text

    def _named(self, names: set[str]) -> Iterator[tuple[str, Path]]:
        """Each name as a path: from here, and from the folders of the user's code."""
        for name in sorted(names):
            if 0 < len(name) < _LONGEST_PATH:
                for path in dict.fromkeys(f / os.path.expanduser(name) for f in self._folders):
                    yield name, path

    def _read(self, name: str, path: Path, in_settings: bool) -> None:
        if os.path.isfile(path):
            self.paths.add(path)
            if digests.holds_results(path):
                return
            found = digests.file_digest(path)
        elif os.path.isdir(path) and path != path.parent:
            # In code, "." and the code's own folder are only where other names start from.
            if not in_settings and any(f.is_relative_to(path.resolve()) for f in self._folders):
                return
            found = _data_digest(path, digests.files_under(path))
        elif (ending := _ENDING.fullmatch(name)) and (
            files := sorted(filter(Path.is_file, path.parent.glob("*" + ending[1])))
        ):
            found = _data_digest(path.parent, files)
        else:
            return
        label = f"'{self._portable(name)}'"
        self.outside[label] = self.outside.get(label, "") + found


def _data_digest(folder: Path, files: Iterable[Path]) -> str:
    data = [file for file in files if not digests.holds_results(file)]
    return digests.folder_digest(folder, data)


def _home(thing: FunctionType | type | ModuleType) -> str:
    if isinstance(thing, FunctionType):
        return str(thing.__globals__.get("__name__"))
    return thing.__name__ if isinstance(thing, ModuleType) else str(thing.__module__)


def _written(name: str, member: Any) -> bool:
    """Whether a user wrote this member, and not Python, dataclasses or pydantic."""
    if not re.fullmatch("__.*__|_abc_impl", name):
        return True
    function = inspect.unwrap(member) if callable(member) else None
    return (
        isinstance(function, FunctionType)
        and function.__code__.co_name == name
        and not function.__code__.co_qualname.startswith("__create_fn__")
        and not _home(function).startswith(("pydantic", "dataclasses"))
    )


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _constants(values: Collection[Any]) -> Iterator[Any]:
    for value in values:
        yield from _constants(value) if isinstance(value, tuple | frozenset) else [value]


def _instructions(code: CodeType) -> Any:
    constants = [value for value in code.co_consts if not isinstance(value, CodeType)]
    arguments = code.co_varnames, code.co_argcount, code.co_kwonlyargcount
    return code.co_code, code.co_exceptiontable, repr((code.co_names, arguments)), constants


def _late_imports(code: CodeType, scope: dict[str, Any]) -> Iterator[ModuleType]:
    """What the function imports when it runs."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for level, names, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            with suppress(ImportError):
                yield __import__(step.argval, scope, None, names.argval, level.argval)
