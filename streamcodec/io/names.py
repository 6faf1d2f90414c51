"""What a path stands for: one file has many names, and some names are open descriptors."""

import os
import re
import stat
from contextlib import suppress
from pathlib import Path

PIPE = Path("-")
STDIN, STDOUT, STDERR = 0, 1, 2

_DESCRIPTOR = re.compile(r"/(?:dev|proc/(?P<process>\d+)(?:/task/\d+)?)/fd/(?P<number>\d{1,9})")
_MOST_LINKS = 40  # as in Linux


def _descriptor_link(path: Path) -> re.Match[str] | None:
    """Follow one link at a time, since a descriptor's own link leads on to its file."""
    for _ in range(_MOST_LINKS):
        path = Path(os.path.realpath(path.parent), path.name)
        if (found := _DESCRIPTOR.fullmatch(str(path))) or not path.is_symlink():
            return found
        path = path.parent / path.readlink()
    return None


def is_descriptor(path: Path) -> bool:
    """Whether it names a descriptor of any process, as /dev/stdout and /proc/1/fd/3 do."""
    return _descriptor_link(path) is not None


def own_descriptor(path: Path, writing: bool) -> int | None:
    """The descriptor to use in the path's place: the one it names, or one redirected to it."""
    if path == PIPE:
        return STDOUT if writing else STDIN
    if (link := _descriptor_link(path)) and link["process"] in (None, str(os.getpid())):
        return int(link["number"])
    if writing and (target := destination(path)):
        return next((stream for stream in (STDOUT, STDERR) if destination(stream) == target), None)
    return None


def identity(path: Path, writing: bool) -> object:
    """The same under any of a file's names. None for a pipe or a device."""
    try:
        found = os.fstat(STDOUT if writing else STDIN) if path == PIPE else path.stat()
    except FileNotFoundError:
        return Path(os.path.realpath(path))
    return (found.st_dev, found.st_ino) if stat.S_ISREG(found.st_mode) else None


def destination(target: Path | int) -> tuple[int, int] | None:
    """The file or pipe in which writes end up. None if there is none, as for a terminal."""
    with suppress(OSError):
        found = os.stat(STDOUT if target == PIPE else target)
        # Windows gives every pipe the number 0.
        if found.st_ino and not stat.S_ISCHR(found.st_mode):
            return found.st_dev, found.st_ino
    return None


def leads_to(path: Path, stream: int) -> bool:
    """Whether what is written to the path mixes with what is written to a standard stream."""
    target = destination(path)
    return target == destination(stream) if target else own_descriptor(path, True) == stream
