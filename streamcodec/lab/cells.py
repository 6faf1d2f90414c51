"""A row as a result file's cells, and back from cells as a spreadsheet may have saved them."""

import math
import re
from dataclasses import asdict, fields
from typing import Any

from ..support.errors import InputError
from ..theory.rows import Row
from ..theory.tally import Tally

FORMAT = "v1"  # the last cell, so that a row that was cut short shows it
COUNTS = [count.name for count in fields(Tally)]
COLUMNS = [
    "name", "ebn0_db", "seed", "first_frame", *COUNTS, "swept", "value", "rate", "samples",
    "seconds", "failed", "curve", "key", "format",
]  # fmt: skip
HEADER = ",".join(COLUMNS).encode()
NEEDED = ["name", "ebn0_db", "seed", "first_frame", "frames", "frame_errors", "bits", "bit_errors"]
_FORMULA = ("=", "+", "-", "@", "\t", "\r", "'")


def _as_text(text: str) -> str:
    """Keep a spreadsheet from running a user's text as a formula."""
    is_number = re.fullmatch(r"-[\d.]+(e-?\d+)?", text)
    return "'" * (text.startswith(_FORMULA) and not is_number) + " ".join(text.splitlines())


def _whole(cells: dict[str, str], column: str) -> int:
    text = cells.get(column, "")
    if not text and column not in NEEDED:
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


def row_from(cells: dict[str, str]) -> Row:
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


def cells_of(row: Row) -> dict[str, Any]:
    cells: dict[str, Any] = vars(row) | asdict(row.tally) | {"format": FORMAT}
    cells |= {name: _as_text(cells[name]) for name in ("name", "swept", "value")}
    cells |= {"seconds": round(row.seconds, 4), "failed": " ".join(f"#{n}" for n in row.failed)}
    return cells
