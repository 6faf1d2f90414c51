"""Hashes of files, folders and installed packages, the same on any machine."""

import hashlib
import os
import sys
from collections.abc import Iterator
from functools import cache
from importlib.metadata import distributions
from pathlib import Path

from .cells import HEADER

MOST_FILES = 20_000  # in a folder
# What our own blocks compute with. Their files differ between machines, so only versions count.
NUMERICAL_LIBRARIES = "numba", "numpy", "scipy", "soxr"
_TEXT = ".py", ".yaml", ".yml", ".toml", ".json", ".csv", ".txt"


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def text_digest(content: bytes) -> str:
    """Whatever the line ends."""
    return hashlib.sha256(
        b"\n".join(content.removeprefix(b"\xef\xbb\xbf").splitlines())
    ).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        if path.suffix.lower() in _TEXT:
            return text_digest(file.read())
        return hashlib.file_digest(file, "sha256").hexdigest()


def holds_results(path: Path) -> bool:
    """A sweep's own output is no reason to measure again."""
    with path.open("rb") as file:
        return file.read(len(HEADER)) == HEADER


def files_under(folder: Path) -> Iterator[Path]:
    """All but hidden ones and Python's caches."""
    count = 0
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__pycache__")))
        if (count := count + len(folders) + len(names)) > MOST_FILES:
            raise OSError(f"{folder} holds more than {MOST_FILES} files")
        paths = (Path(parent, name) for name in sorted(names) if not name.startswith("."))
        yield from filter(Path.is_file, paths)


def folder_digest(folder: Path, files: list[Path]) -> str:
    return digest([(path.relative_to(folder).as_posix(), file_digest(path)) for path in files])


@cache
def library_version(name: str) -> str | None:
    return next((found.version for found in distributions(name=name)), None)


@cache
def package_digest(name: str) -> str:
    """Its source, since an editable or a reinstalled package changes under one version."""
    module = sys.modules[name]
    folders = [Path(folder) for folder in getattr(module, "__path__", ())]
    if not folders:
        return digest(library_version(name), file_digest(Path(str(module.__file__))))
    # In a wheel, our blocks lie inside our package. In a checkout, they lie beside it.
    ours = name.partition(".")[0] == "streamcodec"
    left_out = [folders[0] / part for part in ("blocks", "flowgraphs") if ours]
    return digest(
        library_version(name),
        [
            folder_digest(
                folder,
                [
                    path
                    for path in files_under(folder)
                    if path.suffix in _TEXT and path.parent not in left_out
                ],
            )
            for folder in folders
        ],
    )
