"""Reading and appending to result files: CSV, also as a spreadsheet saves it."""

import csv
import io
import os
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from ..io.byteio import open_input
from ..io.names import own_descriptor
from ..support.errors import InputError, blamed_on
from ..theory.rows import Row
from .cells import COLUMNS, HEADER, NEEDED, cells_of, row_from

MOST_BYTES = 2**26
# A name and then a number, or part of a name. Anything else may be a note of the user's.
_ROW_START = re.compile(rb'"|[^,]*,(-?[\d.]*$|-?[\d.e-]*,)|[^, ]*( [^, ]*=[^, ]*)* ?$')
_FILE_START = re.compile(rb'(\xef\xbb\xbf)?("?)name\2([,;\t|]) ?"?ebn0_db', re.IGNORECASE)


def _lines(content: bytes) -> Iterator[tuple[int, bytes, bool]]:
    """Each with its number, and whether it is the last of one of the files that were joined."""
    lines = [*content.splitlines(keepends=True), b""]
    for number, (line, following) in enumerate(pairwise(lines), 1):
        at, starts = 0, list(_FILE_START.finditer(line))
        if starts and not _heads(line, following, starts[0][3]):
            for start in starts:
                if start.start():
                    yield number, line[at : start.start()], True
                    at = start.start()
        yield number, line[at:], bool(_FILE_START.match(following)) or _starts_header(following)


def _heads(line: bytes, row: bytes, separator: bytes) -> bool:
    """Whether all of the line names the row's columns, among them any that a user has put first."""
    named = {b"name", b'"name"'} & {cell.strip() for cell in line.lower().split(separator)}
    as_wide = _width(line, separator) == _width(row, separator)
    return bool(named) and as_wide and not _FILE_START.search(row)


def _starts_header(line: bytes) -> bool:
    """A crash can also leave zeros where the last bytes should be."""
    return HEADER.startswith(line.rstrip(b"\0\r\n")) and not line.isspace()


def _width(line: bytes, separator: bytes) -> int:
    return re.sub(rb'"[^"]*"', b"", line).count(separator) + 1


def _names(cells: list[str]) -> list[str]:
    return [re.sub(r"[ -]", "_", cell.strip().lower()) for cell in cells]


class ResultFile:
    def __init__(self, path: Path, create: bool = False) -> None:
        self.path = path
        self.rows: list[Row] = []
        self._columns, self._separator = COLUMNS, ","
        self._descriptor = own_descriptor(path, writing=True) if create else None
        if self._descriptor is not None or (create and path.exists() and not path.is_file()):
            self._write(HEADER.decode() + "\n")  # a pipe has nothing to resume from
            return
        with path.open("a+b") if create else io.BufferedReader(open_input(path)) as file:
            if create:
                file.seek(0)
            content = file.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise InputError(f"{path}: a result file has at most {MOST_BYTES >> 20} MiB")
        sound = self._read(content)
        if create:
            if not set(COLUMNS) <= set(self._columns):
                raise InputError(f"{path} lacks columns that a sweep writes. Give another --out.")
            if sound < len(content):
                os.truncate(path, sound)
            if not sound:
                self._write(HEADER.decode() + "\n")
            elif not content[:sound].endswith((b"\n", b"\r")):
                self._write("\n")

    def append(self, row: Row) -> None:
        line = io.StringIO()
        writer = csv.writer(line, delimiter=self._separator, lineterminator="\n")
        writer.writerow(map(cells_of(row).get, self._columns))
        self._write(line.getvalue())
        self.rows.append(row)

    def _write(self, text: str) -> None:
        target = self.path if self._descriptor is None else self._descriptor
        with blamed_on(self.path), open(target, "ab", closefd=target is self.path) as file:
            file.write(text.encode())

    def _read(self, content: bytes) -> int:
        """Returns how many bytes are sound: all but a last row that a crash cut short."""
        found, cut, cuts = False, b"", 0
        for number, line, last in _lines(content):
            cut = line if last and _starts_header(line) else b""
            cuts, text = cuts + len(cut), line.rstrip(b"\0")
            try:
                found = found if cut else self._read_line(text.decode("utf-8-sig"), found)
            except (InputError, UnicodeDecodeError, csv.Error) as error:
                if found and last and self._is_cut_short(line):
                    cut = line
                    continue
                cause = (
                    "not UTF-8. Save it as CSV UTF-8." if isinstance(error, UnicodeError) else error
                )
                raise InputError(f"{self.path}:{number}: {cause}") from None
        if not found and cuts < len(content):
            raise InputError(f"{self.path} is not a result file: no row names {', '.join(NEEDED)}")
        return len(content[: len(content) - len(cut)].rstrip(b"\0")) if found else 0

    def _is_cut_short(self, line: bytes) -> bool:
        row = line.rstrip(b"\0\r\n").replace(self._separator.encode(), b",")
        missing = len(COLUMNS) - _width(row, b",")
        short = missing > 0 or (not missing and row.endswith((b",", b",v")))
        return bool(short and self._columns == COLUMNS and _ROW_START.match(row))

    def _read_line(self, line: str, found: bool) -> bool:
        """Returns whether the columns are known yet. Joined files name them again."""
        if "first" in line.lower():
            for separator in ",;\t|":
                names = _names(next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
                if set(NEEDED) <= set(names):
                    if len(known := [name for name in names if name in COLUMNS]) > len(set(known)):
                        raise InputError("a column is named twice")
                    self._columns, self._separator = names, separator
                    return True
        cells = [
            c.strip()
            for c in next(csv.reader([line], delimiter=self._separator, skipinitialspace=True), [])
        ]
        if found and any(cells) and not (len(cells) == 1 and cells[0].startswith("#")):
            if any(cells[len(self._columns) :]):
                raise InputError(f"the row has more than {len(self._columns)} cells")
            cells += [""] * len(self._columns)
            self.rows.append(row_from(dict(zip(self._columns, cells, strict=False))))
        return found
