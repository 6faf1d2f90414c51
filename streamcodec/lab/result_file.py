"""Reading and appending to result files: CSV, also as a spreadsheet saves it."""

import csv
import io
import os
import re
from pathlib import Path

from ..errors import InputError, blamed_on
from .cells import COLUMNS, FORMAT, NEEDED, cells_of, row_from
from .rows import Row

MOST_BYTES = 2**26
# A name and then a number, or part of a name. Anything else may be a note of the user's.
_ROW_START = re.compile(rb'"|[^,]*,(-?[\d.]*$|-?[\d.e-]*,)|[^, ]*( [^, ]*=[^, ]*)* ?$')


def _names(cells: list[str]) -> list[str]:
    return [re.sub(r"[ -]", "_", cell.strip().lower()) for cell in cells]


class ResultFile:
    def __init__(self, path: Path, create: bool = False) -> None:
        self.path = path
        self.rows: list[Row] = []
        self._columns, self._separator = COLUMNS, ","
        with path.open("a+b" if create else "rb") as file:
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
                self._write(",".join(COLUMNS) + "\n")
            elif not content[:sound].endswith((b"\n", b"\r")):
                self._write("\n")

    def append(self, row: Row) -> None:
        line = io.StringIO()
        writer = csv.writer(line, delimiter=self._separator, lineterminator="\n")
        writer.writerow(map(cells_of(row).get, self._columns))
        self._write(line.getvalue())
        self.rows.append(row)

    def _write(self, text: str) -> None:
        with blamed_on(self.path), self.path.open("a", encoding="utf-8", newline="") as file:
            file.write(text)

    def _read(self, content: bytes) -> int:
        """Returns how many bytes are sound: all but a last row that a crash cut short."""
        if (",".join(COLUMNS) + "\n").encode().startswith(content):
            return 0
        lines, found = content.splitlines(keepends=True), False
        for number, line in enumerate(lines, 1):
            try:
                found = self._read_line(line.decode("utf-8-sig"), found)
            except (InputError, UnicodeDecodeError, csv.Error) as error:
                ours = self._columns == COLUMNS and self._separator == ","
                if (
                    found
                    and ours
                    and _ROW_START.match(line)
                    and not line.rstrip(b'"').endswith((b"\n", b"\r", FORMAT.encode()))
                ):
                    return len(content) - len(line)
                cause = (
                    "not UTF-8. Save it as CSV UTF-8." if isinstance(error, UnicodeError) else error
                )
                raise InputError(f"{self.path}:{number}: {cause}") from None
        if not found:
            raise InputError(f"{self.path} is not a result file: no row names {', '.join(NEEDED)}")
        return len(content)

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
