"""How kernels are compiled: without the GIL, once, and with a notice while it happens."""

import logging
import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event

Function = TypeVar("Function", bound=Callable[..., Any])

_FOLDER = Path(__file__).parent
# numba notices a change only in a kernel's own file, not in the helpers that it inlines.
_SOURCES = sorted([*_FOLDER.glob("*.py"), _FOLDER.parent / "support/splitmix.py"])
_CHECKED = bool(numba.config.BOUNDSCHECK)
_SOURCE_DIGEST = zlib.crc32(b"".join(path.read_bytes() for path in _SOURCES), _CHECKED)
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


class _CheckedFiles(caching.IndexDataCacheFile):  # type: ignore[misc]
    """A damaged file counts as missing, so its kernel is compiled and saved again."""

    def save(self, key: Any, data: Any) -> None:
        content = self._dump((key, data))
        super().save(key, (zlib.crc32(content), content))

    def load(self, key: Any) -> Any:
        with suppress(Exception):  # a damaged pickle can raise anything
            checksum, content = super().load(key)
            # Damaged machine code would load without complaint, and so would another kernel's.
            if zlib.crc32(content) == checksum and (entry := pickle.loads(content))[0] == key:
                return entry[1]
        return None

    def _load_index(self) -> Any:
        with suppress(Exception):
            return dict(super()._load_index())
        return {}


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self._cache_path, self._impl.filename_base, stamp)

    def load_overload(self, *overload: Any) -> Any:
        """Without numba's whole compiler, whose imports would take a third of a short command."""
        return self._load_overload(*overload)

    def save_overload(self, *overload: Any) -> None:
        with suppress(OSError):  # a full disk costs only the next run's time
            super().save_overload(*overload)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code on disk."""
    function.__qualname__ += f"_{_SOURCE_DIGEST:08x}"
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    # numba tries the package's folder, then the user's cache, and raises if it can write neither.
    with suppress(RuntimeError):
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inline(function: Function) -> Function:
    """Compile a helper into each of its callers, so that its values stay in registers."""
    decorate = numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)
    return cast(Function, decorate(function))


class _CompileNotice(event.Listener):  # type: ignore[misc]
    given = False

    def on_start(self, compilation: Any) -> None:
        module = compilation.data["dispatcher"].py_func.__module__ or ""
        if module.startswith("streamcodec.") and not self.given:
            self.given = True
            logging.getLogger("streamcodec").warning(
                "Compiling kernels for this processor. It takes some seconds, and happens once."
            )

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
