"""Measuring error rates, point after point."""

import logging
import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path
from typing import Any, Self

from ..codes.profiles import files_read
from ..support.errors import InputError
from ..support.settings import Checked, setting
from ..theory.rows import MOST_LISTED_FAILURES, NOISE_LEVELS, Row, without_repeats
from .outputs import refuse_overwriting
from .plan import Curve, Subject, label, plan_curve
from .pools import open_pool
from .problem import Outcome, Problem
from .result_file import ResultFile

_SAVE_SECONDS = 1.0
_FOUND_WITHIN_DB = 0.03


@dataclass
class Point:
    """One point's counts so far, with those of earlier runs on the same seed."""

    total: Row
    stopped: str = ""  # "errors", "frames" or "time"
    seconds_left: float | None = None
    resumed: bool = False  # some of its frames came from the result file


class Sweep(metaclass=Checked):
    """Stopping rules and a place to run. Use it as a context manager.

    The rules apply in frame order, so a seed gives the same counts on any number of workers.
    """

    max_errors: int = setting(100, about="stop a point at this many lost frames", ge=1)
    max_frames: int | None = setting(None, about="or at this many frames", ge=1, lt=2**62)
    max_seconds: float | None = setting(None, about="or after this long", gt=0)
    min_fer: float = setting(0.0, about="end a curve below this frame error rate", ge=0, le=1)
    min_ber: float = setting(0.0, about="end a curve below this bit error rate", ge=0, le=1)
    seed: int = setting(0, about="picks the payloads and the noise", ge=0, lt=10**9)
    out: Path | None = setting(None, about="a CSV file to resume from and append to")
    workers: int | None = setting(None, about="by default, one for each core")
    scheduler: str | None = setting(None, about="a Dask scheduler's address")
    progress: Callable[[Sequence[Point]], None] | None = setting(
        None, about="gets the points so far"
    )

    def __enter__(self) -> Self:
        self.points: list[Point] = []
        self._file: ResultFile | None = None
        self._cleanup = ExitStack()
        self._pool = self._cleanup.enter_context(
            open_pool(self.workers, self.scheduler, self.max_seconds)
        )
        return self

    def __exit__(self, *failure: Any) -> None:
        self._cleanup.close()

    def curve(
        self,
        subject: Subject,
        swept: str = "ebn0_db",
        values: Iterable[Any] = (),
        params: Mapping[str, Any] | None = None,
    ) -> list[Point]:
        """Sweep `ebn0_db`, `snr_db`, `gap_db` or a parameter over `values`.

        The subject is a profile, a flowgraph or its file, or a function that counts errors.
        """
        return self.follow(plan_curve(subject, swept, values, params))

    def follow(self, curve: Curve) -> list[Point]:
        self.check_output(curve)
        points: list[Point] = []
        clean_from = math.inf  # the lowest level, in dB, whose error rate was below the least
        for problem in curve.problems:
            is_level = problem.swept in NOISE_LEVELS and isinstance(problem.value, Real)
            if is_level and problem.value > clean_from:
                continue
            points.append(self.measure(problem, curve))
            tally = points[-1].total.tally
            if tally.frame_error_rate < self.min_fer or (
                tally.bits and tally.bit_error_rate < self.min_ber
            ):
                if not is_level:
                    break
                clean_from = problem.value
        return points

    def check_output(self, curve: Curve) -> None:
        if self.out:
            paths = {path for problem in curve.problems for path in problem.identity.paths}
            refuse_overwriting(self.out, paths.union(files_read()))

    def find_fer(
        self, subject: Subject, target: float, params: Mapping[str, Any] | None = None
    ) -> float:
        """The Eb/N0 in dB at which this share of the frames is lost."""
        if not 0 < target < 1:
            raise InputError(f"the frame error rate to find must lie between 0 and 1, not {target}")
        curve = plan_curve(subject, "ebn0_db", [0.0], params)
        self.check_output(curve)
        frames = self.max_frames or math.ceil(self.max_errors / target)
        if frames * target < 1:
            raise InputError(f"{frames} frames cannot show a frame error rate of {target:g}")
        at = round(curve.problems[0].design_ebn0_db(), 1)
        # By whether too many are lost: the level that was set, the true one, and the log rate.
        sides: dict[bool, tuple[float, float, float]] = {}
        step = 0.4
        while len(sides) < 2 or sides[False][0] - sides[True][0] > _FOUND_WITHIN_DB:
            if abs(at) > 99:
                raise InputError(f"{curve.name} never crosses a frame error rate of {target:g}")
            # Planned afresh, since a run may leave state behind in a file's modules.
            (problem,) = plan_curve(subject, "ebn0_db", [at], params).problems
            row = self.measure(problem, curve, frames).total
            rate = (row.tally.frame_errors or 0.5) / row.tally.frames
            sides[rate > target] = at, at if row.ebn0_db is None else row.ebn0_db, math.log(rate)
            if len(sides) == 2:
                at = round((sides[False][0] + sides[True][0]) / 2, 4)
            else:
                at, step = round(at + (step if rate > target else -step), 4), 2 * step
        (_, low, above), (_, high, below) = sides[True], sides[False]
        return low + (high - low) * (above - math.log(target)) / (above - below)

    def measure(self, problem: Problem, curve: Curve, frames: int | None = None) -> Point:
        frames = frames or self.max_frames or (2**62 if self.max_seconds else 10_000)
        blank = Row(
            problem.key,
            curve.name,
            self.seed,
            curve=curve.key,
            swept=problem.swept,
            value=label(problem.value),
        )
        self._file = self._file or (ResultFile(self.out, create=True) if self.out else None)
        if self._file and (doubt := problem.identity.doubt) and problem is curve.problems[0]:
            logging.getLogger("streamcodec").warning(
                "%s is measured afresh each time, as a change in it could go unseen: %s",
                curve.name,
                doubt,
            )
        stored = self._file.rows if self._file else []
        earlier = without_repeats(r for r in stored if (r.key, r.seed) == (blank.key, self.seed))
        point = Point(replace(sum(earlier, blank), swept=blank.swept, value=blank.value))
        point.resumed = bool(earlier)
        self.points.append(point)
        spans = _spans(problem, earlier, frames - point.total.tally.frames)
        jobs: deque[Any] = deque()
        unsaved, clock, depth = blank, time.monotonic(), self._pool.depth()
        try:
            while not self._review(point, frames):
                while len(jobs) < depth and (span := next(spans, None)):
                    jobs.append(self._pool.submit(problem, self.seed, *span))
                outcome, before, clock = self._pool.result(jobs.popleft()), clock, time.monotonic()
                # Jobs overlap, so each counts from the one before, but never for more than it ran.
                seconds = min(clock - before, outcome.seconds)
                row = self._counted(outcome, point, replace(blank, seconds=seconds))
                if unsaved.seconds > _SAVE_SECONDS or unsaved.end_frame != row.first_frame:
                    self._save(unsaved)
                    unsaved, depth = blank, self._pool.depth()
                point.total, unsaved = point.total + row, unsaved + row
        finally:
            self._save(unsaved)
            self._pool.cancel(jobs)
        return point

    def _counted(self, outcome: Outcome, point: Point, blank: Row) -> Row:
        """The outcome, up to the lost frame that ends the point."""
        wanted = self.max_errors - point.total.tally.frame_errors
        failed = outcome.failed[:wanted]
        return replace(
            blank,
            first_frame=outcome.first_frame,
            tally=outcome.tally(failed[-1] + 1 if len(failed) == wanted else None),
            failed=tuple((outcome.first_frame + failed[:MOST_LISTED_FAILURES]).tolist()),
            ebn0_db=outcome.ebn0_db,
            rate=outcome.rate,
            samples=outcome.samples,
        )

    def _review(self, point: Point, frames: int) -> bool:
        """Note how far the point has come, and say whether it is done."""
        total = point.total
        shares = {
            "errors": total.tally.frame_errors / self.max_errors,
            "frames": total.tally.frames / frames,
            "time": total.seconds / (self.max_seconds or math.inf),
        }
        point.stopped = next((rule for rule, share in shares.items() if share >= 1), "")
        share = min(1, max(shares.values()))
        point.seconds_left = total.seconds * (1 / share - 1) if share else None
        if self.progress:
            self.progress(self.points)
        return bool(point.stopped)

    def _save(self, row: Row) -> None:
        if self._file and row.tally.frames:
            self._file.append(row)


def _spans(problem: Problem, earlier: list[Row], frames: int) -> Iterator[tuple[int, int]]:
    """The first frame and the length of each job, in order, around the frames already counted."""
    at = 0
    for start, end in [*((row.first_frame, row.end_frame) for row in earlier), (2**62, 0)]:
        while at < start and frames > 0:
            count = min(problem.frames_at_once(at), start - at, frames)
            yield at, count
            at, frames = at + count, frames - count
        at = end
