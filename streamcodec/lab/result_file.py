"""Reading and appending to result files: CSV, also as a spreadsheet saves it."""

import csv
import io
import math
import os
import re
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..tally import Tally
from .rows import Row

FORMAT = "v1"  # the last cell, so that a row that was cut short shows it
MOST_BYTES = 2**26
COUNTS = [count.name for count in fields(Tally)]
COLUMNS = [
    "name", "ebn0_db", "seed", "first_frame", *COUNTS, "swept", "value", "rate", "samples",
    "seconds", "failed", "curve", "key", "format",
]  # fmt: skip
_NEEDED = ["name", "ebn0_db", "seed", "first_frame", "frames", "frame_errors", "bits", "bit_errors"]
# A name and then a number, or part of a name. Anything else may be a note of the user's.
_ROW_START = re.compile(rb'"|[^,]*,(-?[\d.]*$|-?[\d.e-]*,)|[^, ]*( [^, ]*=[^, ]*)* ?$')
_FORMULA = ("=", "+", "-", "@", "\t", "\r", "'")


def _as_text(text: str) -> str:
    """Keep a spreadsheet from running a user's text as a formula."""
    is_number = re.fullmatch(r"-[\d.]+(e-?\d+)?", text)
    return "'" * (text.startswith(_FORMULA) and not is_number) + " ".join(text.splitlines())


def _whole(cells: dict[str, str], column: str) -> int:
    text = cells.get(column, "")
    if not text and column not in _NEEDED:
        return 0
    if found := re.fullmatch(r"(\d{1,30})([.,]00?)?", text):
        return int(found[1])
    if re.fullmatch(r"\d{1,3}([,\s']\d{3}){2,9}|\d{1,3}(\.\d{3}){2,9}|\d{1,3}[\s']\d{3}", text) or (
        re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text) and not text.endswith("000")
    ):  # in thousands; only 1.000 and 1,000 could also be a whole number with decimals
        return int(re.sub(r"\D", "", text))
    if re.fullmatch(r"[\d.,]+e\+?\d+", text, re.IGNORECASE):
        raise InputError(
            f"{column} is {text}: a spreadsheet has rounded it. Save it with all its digits."
        )
    raise InputError(f"{column} should be a whole number with no separators, not {text!r:.40}")


def _real(cells: dict[str, str], column: str) -> float | None:
    if not (text := cells.get(column, "")):
        return None
    try:
        number = float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        number = math.nan
    if not abs(number) < 1e30:
        raise InputError(f"{column} should be a number, not {text!r:.40}")
    return number


def _row(cells: dict[str, str]) -> Row:
    if cells.get("format", FORMAT).lower() != FORMAT:
        cause = (
            "is from a later release" if re.fullmatch(r"v\d+", cells["format"]) else "is incomplete"
        )
        raise InputError(f"the row {cause}: its format is {cells['format']!r:.20}, not '{FORMAT}'")
    # The squares only set an interval's width, so a spreadsheet's rounding does them no harm.
    counts = [
        int(_real(cells, c) or 0)
        if c.endswith("squares") and "e" in cells.get(c, "").lower()
        else _whole(cells, c)
        for c in COUNTS
    ]
    tally, ebn0_db, rate = Tally(*counts), _real(cells, "ebn0_db"), _real(cells, "rate")
    if not tally.possible or (rate is not None and not 0 < rate < 64):
        raise InputError("the row's counts contradict each other")
    name = cells["name"].removeprefix("'")
    return Row(
        key=cells.get("key", "").lower() or f"{name} {ebn0_db}",
        name=name,
        seed=_whole(cells, "seed"),
        first_frame=_whole(cells, "first_frame"),
        tally=tally,
        swept=cells.get("swept", "ebn0_db").removeprefix("'"),
        value=cells.get("value", "").removeprefix("'"),
        ebn0_db=ebn0_db,
        rate=rate,
        curve=cells.get("curve", "").lower(),
        samples=_whole(cells, "samples") or None,
        seconds=_real(cells, "seconds") or 0.0,
        failed=tuple(map(int, re.findall(r"\d{1,19}", cells.get("failed", "")))),
    )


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
        cells: dict[str, Any] = vars(row) | asdict(row.tally) | {"format": FORMAT}
        cells |= {name: _as_text(cells[name]) for name in ("name", "swept", "value")}
        cells |= {"seconds": round(row.seconds, 4), "failed": " ".join(f"#{n}" for n in row.failed)}
        line = io.StringIO()
        writer = csv.writer(line, delimiter=self._separator, lineterminator="\n")
        writer.writerow(cells.get(column) for column in self._columns)
        self._write(line.getvalue())
        self.rows.append(row)

    def _write(self, text: str) -> None:
        with self.path.open("a", encoding="utf-8", newline="") as file:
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
            raise InputError(f"{self.path} is not a result file: no row names {', '.join(_NEEDED)}")
        return len(content)

    def _read_line(self, line: str, found: bool) -> bool:
        """Returns whether the columns are known yet. Joined files name them again."""
        if "first" in line.lower():
            for separator in ",;\t|":
                names = _names(next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
                if set(_NEEDED) <= set(names):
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
            self.rows.append(_row(dict(zip(self._columns, cells, strict=False))))
        return found
