"""Counts of stretches of frames, as a result file's rows hold them, and how they add up."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from .tally import Tally

MOST_LISTED_FAILURES = 20
NOISE_LEVELS = "ebn0_db", "snr_db", "gap_db"


@dataclass(frozen=True)
class Row:
    """The counts of some frames in a row, or the sum of several such rows."""

    key: str
    name: str
    seed: int = 0
    first_frame: int = 0
    tally: Tally = Tally()  # noqa: RUF009  # it is frozen
    swept: str = ""
    value: str = ""
    ebn0_db: float | None = None
    rate: float | None = None
    samples: int | None = None
    curve: str = ""
    seconds: float = 0.0
    failed: tuple[int, ...] = ()  # the first frames that were lost

    @property
    def end_frame(self) -> int:
        return self.first_frame + self.tally.frames

    def __add__(self, later: "Row") -> "Row":
        first = self if self.tally.frames else later
        tally, seconds = self.tally + later.tally, self.seconds + later.seconds
        failed = (self.failed + later.failed)[:MOST_LISTED_FAILURES]
        return replace(first, name=self.name, tally=tally, seconds=seconds, failed=failed)


def without_repeats(rows: Iterable[Row]) -> list[Row]:
    """The rows that cover the most frames of each problem and seed, with no frame twice."""
    runs = defaultdict(list)
    for row in rows:
        runs[row.key, row.seed].append(row)
    kept: list[Row] = []
    for run in runs.values():
        run.sort(key=lambda row: row.end_frame)
        ends = [row.end_frame for row in run]
        before = [bisect_right(ends, row.first_frame, hi=index) for index, row in enumerate(run)]
        most = [0]  # frames covered by the first so many rows
        for row, fitting in zip(run, before, strict=True):
            most.append(max(most[-1], most[fitting] + row.tally.frames))
        chosen, count = [], len(run)
        while count:
            if most[count] > most[count - 1]:
                chosen.append(run[count - 1])
                count = before[count - 1]
            else:
                count -= 1
        kept += reversed(chosen)
    return kept


def totals(rows: Iterable[Row]) -> list[Row]:
    """One row for each problem, over all its seeds."""
    sums: dict[str, Row] = {}
    for row in without_repeats(rows):
        sums[row.key] = sums[row.key] + row if row.key in sums else row
    return list(sums.values())
