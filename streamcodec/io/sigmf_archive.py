"""Reading a SigMF archive's recording in place, without unpacking it."""

import itertools
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from io import FileIO
from pathlib import Path, PurePosixPath
from typing import IO, Any

from ..support.errors import InputError
from .sigmf_meta import DATA_ENDING, META_ENDING

MOST_MEMBERS = 10_000
# zipfile has RuntimeError for a password or an unknown method, and gzip has OSError.
_DAMAGE = tarfile.TarError, zipfile.BadZipFile, lzma.LZMAError, zlib.error, RuntimeError, OSError


class Archive:
    """The one recording in a tar file, plain or compressed, or in a zip file."""

    def __init__(self, file: FileIO, path: Path) -> None:
        self._path = path
        with self._readable():
            listed = list(itertools.islice(self._members(file), MOST_MEMBERS + 1))
            if len(listed) > MOST_MEMBERS:
                raise InputError(f"{path}: an archive has at most {MOST_MEMBERS} members")
            members = {PurePosixPath(name.lower()): opener for name, opener in listed if opener}
            self.data_name = (meta := self._only_recording(members)).with_suffix(DATA_ENDING)
            if self.data_name not in members:
                raise InputError(f"{path}: the archive lacks the samples, {self.data_name}")
            self._meta, self._data = members[meta](), members[self.data_name]()

    def read_meta(self, size: int) -> bytes:
        with self._readable():
            return self._meta.read(size)

    def read_data(self, size: int) -> bytes:
        with self._readable():
            return self._data.read(size)

    def _members(self, file: FileIO) -> Iterator[tuple[str, Callable[[], IO[bytes]] | None]]:
        """Each name, with what opens it if it is a plain file."""
        archive: Any
        if self._path.suffix.lower() == ".zip":
            archive = zipfile.ZipFile(file)
            yield from ((name, partial(archive.open, name)) for name in archive.namelist())
        else:
            archive = tarfile.open(fileobj=file)  # noqa: SIM115  # it holds only the caller's file
            for member in archive:
                yield member.name, partial(archive.extractfile, member) if member.isfile() else None

    def _only_recording(self, members: dict[PurePosixPath, Any]) -> PurePosixPath:
        # macOS packs a file's attributes as ._NAME.
        found = [name for name in members if name.suffix == META_ENDING and name.name[:2] != "._"]
        if not found:
            raise InputError(f"{self._path}: the archive has no {META_ENDING} file")
        if len(found) > 1:
            raise InputError(
                f"{self._path}: the archive has {len(found)} recordings, such as {found[0]} and "
                f"{found[1]}. Unpack it, and name one."
            )
        return found[0]

    @contextmanager
    def _readable(self) -> Iterator[None]:
        try:
            yield
        except (*_DAMAGE, EOFError, UnicodeError) as error:
            reason = str(error).partition("\n")[0].rstrip(":")
            raise InputError(
                f"{self._path}: not a SigMF archive, or one that is damaged or cut short ({reason})"
            ) from None
