"""What the blocks that hold a file share. The path `-` is standard input or output."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

from streamcodec.errors import InputError
from streamcodec.runtime import Block
from streamcodec.settings import setting
from streamcodec.storage.byteio import Output, identity, open_input


def claim(block: Block, writing: bool, *paths: Path) -> None:
    """Refuse to write a file that the same run reads or writes elsewhere. Sources open first."""
    used = block.place.files
    for path in paths:
        if (file := identity(path, writing)) is None:
            continue
        if writing and file in used:
            other = "another output" if used[file] else "the input"
            raise InputError(f"{path}: the output would overwrite {other}")
        used[file] = writing


class FileBlock(Block):
    path: Path

    waits: ClassVar[bool] = True

    def _paths(self) -> tuple[Path, ...]:
        """Its files. The last one has the stream."""
        return (self.path,)


class Reader(FileBlock):
    path: Path = setting(about="the file to read, or - for standard input")

    def __enter__(self) -> Self:
        claim(self, False, *self._paths())
        self._file = open_input(self._paths()[-1])
        return self

    def __exit__(self, *failure: Any) -> None:
        self._file.close()


class Writer(FileBlock):
    path: Path = setting(about="the file to write, or - for standard output")

    def __enter__(self) -> Self:
        claim(self, True, *self._paths())
        self._output = Output(self._paths()[-1])
        return self

    def __exit__(self, *failure: Any) -> None:
        if partial := self._output.keep_partial():
            logging.getLogger("streamcodec").warning("What was written so far is in %s", partial)


class StreamWriter(Writer):
    """For a stream that is of use without its end, as a recording that Ctrl-C stops is."""

    whole: bool = setting(False, about="if stopped early, leave PATH.partial and not PATH")

    def _commit(self) -> bool:
        """A stream that was stopped never replaces a file."""
        if self.place.stopping.is_set() and (self.whole or self._output.path.exists()):
            return False
        self._output.commit()
        return True


@dataclass(frozen=True)
class Written:
    bytes: int

    def __str__(self) -> str:
        return f"{self.bytes} bytes written"
