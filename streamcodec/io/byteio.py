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

from ..support.errors import StreamcodecError, blamed_on
from .names import PIPE, is_descriptor, own_descriptor


def open_input(path: Path) -> FileIO:
    """Unbuffered, so that a read returns what a pipe has, and no lock outlives a stuck read."""
    descriptor = own_descriptor(path, writing=False)
    with blamed_on(path):
        return FileIO(path) if descriptor is None else FileIO(descriptor, closefd=False)


class Output:
    """A file that takes its name only on `commit`.

    Pipes, devices and open descriptors are written directly, so that `>> log` appends.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._name = "standard output" if path == PIPE else str(path)
        self._draft: Path | None = None
        with blamed_on(self._name):
            self.file = self._open()

    def _open(self) -> FileIO:
        path = self.path
        if (descriptor := own_descriptor(path, writing=True)) is not None:
            return FileIO(descriptor, "w", closefd=False)
        if is_descriptor(path):
            return FileIO(path, "a")
        try:
            old = path.stat()
        except FileNotFoundError:
            old = None
        if old and not stat.S_ISREG(old.st_mode):
            return FileIO(path, "w")
        if old:
            FileIO(path, "r+").close()  # a rename would not respect a read-only file
        self._target = target = Path(os.path.realpath(path))
        self._draft = target.with_name(f"{target.name[:50]}.{secrets.token_hex(4)}.tmp")
        file = FileIO(self._draft, "x+")
        if old:
            shutil.copymode(path, self._draft)
        return file

    @property
    def can_skip(self) -> bool:
        """Whether a hole can be left for bytes that are missing."""
        return self._draft is not None

    def write(self, data: bytes | memoryview) -> None:
        rest = memoryview(data).cast("B")
        with blamed_on(self._name):
            while rest:
                rest = rest[self.file.write(rest) :]

    def commit(self) -> None:
        self.file.close()
        if not self._draft:
            return
        try:
            self._draft.replace(self._target)
        except OSError as error:
            raise NotReplacedError(
                f"{self.path}: cannot be replaced ({error.strerror}). Is it open in another "
                f"program? The whole new file is in {self.keep_new()}"
            ) from None
        self._draft = None

    def keep_new(self) -> Path | None:
        """Close, and leave a whole file beside the one that it was to replace."""
        return self._keep("new")

    def keep_partial(self) -> Path | None:
        """Close, and leave what was not committed under a name that says so."""
        self.file.close()
        if self._draft and not self._draft.stat().st_size:
            self.discard()
        return self._keep("partial")

    def discard(self) -> None:
        self.file.close()
        if self._draft:
            self._draft.unlink()
            self._draft = None

    def _keep(self, ending: str) -> Path | None:
        self.file.close()
        draft, self._draft = self._draft, None
        if draft is None:
            return None
        counts = itertools.chain([""], (f"-{count}" for count in itertools.count(2)))
        names = (f"{self._target}.{ending}{count}" for count in counts)
        try:
            return draft.rename(next(name for name in names if not os.path.lexists(name)))
        except OSError:
            return draft


class NotReplacedError(StreamcodecError):
    """A whole output could not take its name, and has another."""


@contextmanager
def drafted(path: Path, content: bytes) -> Iterator[Output]:
    """An output that has all its content, and leaves nothing behind unless it is committed."""
    output = Output(path)
    try:
        output.write(content)
        yield output
    finally:
        output.discard()


def write_whole(path: Path, content: bytes) -> None:
    with drafted(path, content) as output:
        output.commit()
