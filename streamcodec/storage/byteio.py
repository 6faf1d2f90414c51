"""Reading and writing users' files and pipes without losing what was there."""

import itertools
import os
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from io import FileIO
from pathlib import Path

from ..errors import blamed_on

PIPE = Path("-")


def open_input(path: Path) -> FileIO:
    """Unbuffered, so that a read returns what a pipe has, and no lock outlives a stuck read."""
    return FileIO(0, closefd=False) if path == PIPE else FileIO(path)


def identity(path: Path, writing: bool) -> object:
    """The same under any of a file's names. None for a pipe or a device."""
    if path != PIPE and not path.exists():
        return path.resolve()
    found = os.fstat(writing) if path == PIPE else path.stat()
    return (found.st_dev, found.st_ino) if stat.S_ISREG(found.st_mode) else None


class Output:
    """A file that takes its name only on `commit`. Pipes and devices are written directly."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._draft: Path | None = None
        if path == PIPE:
            self.file = FileIO(1, "w", closefd=False)
        elif path.exists() and not path.is_file():
            self.file = FileIO(path, "w")
        else:
            self._target = path.resolve()
            self._draft = self._target.with_name(
                f"{self._target.name[:50]}.{secrets.token_hex(4)}.tmp"
            )
            if path.exists():
                FileIO(path, "r+").close()  # a rename would not respect a read-only file
            with blamed_on(path):
                self.file = FileIO(self._draft, "x+")
            if path.exists():
                shutil.copymode(path, self._draft)

    @property
    def can_skip(self) -> bool:
        """Whether a hole can be left for bytes that are missing."""
        return self._draft is not None

    def write(self, data: bytes | memoryview) -> None:
        rest = memoryview(data).cast("B")
        with blamed_on("standard output" if self.path == PIPE else self.path):
            while rest:
                rest = rest[self.file.write(rest) :]

    def commit(self) -> None:
        self.file.close()
        if self._draft:
            self._draft.replace(self._target)
            self._draft = None

    def keep_partial(self) -> Path | None:
        """Close, and leave what was not committed under a name that says so and is not taken."""
        self.file.close()
        draft, self._draft = self._draft, None
        if draft is None:
            return None
        if not draft.stat().st_size:
            draft.unlink()
            return None
        endings = itertools.chain([""], (f"-{count}" for count in itertools.count(2)))
        names = (Path(f"{self._target}.partial{ending}") for ending in endings)
        return draft.rename(next(name for name in names if not name.exists()))


@contextmanager
def drafted(path: Path, content: bytes) -> Iterator[Output]:
    """An output that has all its content, and leaves nothing behind unless it is committed."""
    output = Output(path)
    try:
        output.write(content)
        yield output
    finally:
        if partial := output.keep_partial():
            partial.unlink()


def write_whole(path: Path, content: bytes) -> None:
    with drafted(path, content) as output:
        output.commit()
