"""What the blocks that hold a file share. The path `-` is standard input or output."""

import logging
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

from streamcodec.codes.profiles import files_read
from streamcodec.io.byteio import Output, open_input
from streamcodec.io.names import destination, identity
from streamcodec.runtime import Block
from streamcodec.support.errors import InputError
from streamcodec.support.settings import setting


def claim(block: Block, writing: bool, *paths: Path) -> None:
    """Refuse to write a file that the run was built from, or that it reads or writes elsewhere."""
    used = block.place.files
    for path in paths:
        file = identity(path, writing)
        if writing and file and (target := destination(path)):
            for origin, role in _origins(block, path):
                if destination(origin) == target:
                    raise InputError(f"{path}: the output would overwrite {role}")
        # Two outputs would mix in one pipe, but a socket may be both read and written.
        if (file := file or (destination(path) if writing else None)) is None:
            continue
        if file in used and (writing or used[file]):
            other = "another output" if writing and used[file] else "the input"
            raise InputError(f"{path}: the output would overwrite {other}")
        used[file] = writing


def _origins(block: Block, output: Path) -> Iterator[tuple[Path, str]]:
    """The files that the run was built from, each with what to call it."""
    yield from ((path, "a file of the flowgraph") for path in block.place.built_from)
    yield from ((path, "the profile") for path in files_read())
    if output.resolve().suffix == ".py":  # a script that builds its own graph, and its imports
        for module in list(sys.modules.values()):
            if file := getattr(module, "__dict__", {}).get("__file__"):
                yield Path(file), "a file of the running program"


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
        self._seekable = self._file.seekable()
        return self

    def __exit__(self, *failure: Any) -> None:
        self._file.close()

    def is_prompt(self) -> bool:
        return self._seekable


class Writer(FileBlock):
    path: Path = setting(about="the file to write, or - for standard output")

    def __enter__(self) -> Self:
        claim(self, True, *self._paths())
        self._output = Output(self._paths()[-1])
        return self

    def __exit__(self, *failure: Any) -> None:
        if partial := self._output.keep_partial():
            logging.getLogger("streamcodec").warning("What was written so far is in %s", partial)

    def is_prompt(self) -> bool:
        return self._output.can_skip

    def worth_waiting_for(self) -> bool:
        """Not for a pipe, whose reader may never come back."""
        return self.is_prompt()


class StreamWriter(Writer):
    """For a stream that is of use without its end, as a recording that Ctrl-C stops is."""

    whole: bool = setting(
        False, about="if stopped early, leave PATH.partial and not PATH", fixed=True
    )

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
