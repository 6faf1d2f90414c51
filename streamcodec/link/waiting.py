"""Where frames wait for an earlier one."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from ..support.errors import StreamcodecError


class Frame(NamedTuple):
    number: int
    crc: int  # of the file up to the frame's end
    data: bytes


class WaitingFrames:
    """Frames by number, in a temporary database that keeps 2 MB in memory and the rest on disk."""

    def __init__(self) -> None:
        self.count = 0
        self._database: Any = None

    def add(self, frame: Frame) -> None:
        """A copy is ignored. Another file's frame of the same number is not."""
        with self._opened() as execute:
            self.count += execute("INSERT OR IGNORE INTO frames VALUES (?, ?, ?)", frame).rowcount

    def around(self, number: int) -> list[Frame]:
        """Those of this number, the one before and the one after."""
        return self._frames("WHERE number BETWEEN ? - 1 AND ? + 1", number, number)

    def first_number(self) -> int:
        return self._frames("ORDER BY number LIMIT 1")[0].number

    def take(self, number: int) -> list[Frame]:
        if frames := self._frames("WHERE number = ?", number):
            with self._opened() as execute:
                self.count -= execute("DELETE FROM frames WHERE number = ?", [number]).rowcount
        return frames

    def close(self) -> None:
        if self._database:
            self._database.close()
        self.count, self._database = 0, None

    def _frames(self, clause: str, *values: int) -> list[Frame]:
        if not self.count:
            return []
        with self._opened() as execute:
            return [Frame(*row) for row in execute(f"SELECT * FROM frames {clause}", values)]

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        import sqlite3

        try:
            if not self._database:
                self._database = sqlite3.connect("", check_same_thread=False)
                self._database.executescript(
                    "PRAGMA journal_mode = OFF;"
                    "CREATE TABLE frames (number, crc, data, UNIQUE (number, crc))"
                )
            yield self._database.execute
        except sqlite3.Error as error:
            self.count = 0  # they cannot be trusted now
            raise StreamcodecError(f"cannot keep frames in the temporary folder: {error}") from None
