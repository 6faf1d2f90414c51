"""Measuring error rates, point after point."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from .. import theory
from ..code import Code
from ..errors import InputError
from ..runtime import Flowgraph
from ..settings import Checked, setting
from .pools import open_pool
from .problem import NOISE_LEVELS, Outcome, Problem, Subject, open_file
from .result_file import ResultFile
from .rows import MOST_LISTED_FAILURES, Row, without_repeats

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
        self._pool = self._cleanup.enter_context(open_pool(self.workers, self.scheduler))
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
        """Sweep `ebn0_db`, `snr_db`, `gap_db` or a flowgraph's parameter over `values`."""
        name, problems = plan_curve(subject, swept, values, params)
        points = []
        for problem in problems:
            points.append(self.measure(problem, name))
            tally = points[-1].total.tally
            if tally.frame_error_rate < self.min_fer or (
                tally.bits and tally.bit_error_rate < self.min_ber
            ):
                break
        return points

    def find_fer(
        self, subject: Subject, target: float, params: Mapping[str, Any] | None = None
    ) -> float:
        """The Eb/N0 in dB at which this share of the frames is lost."""
        if not 0 < target < 1:
            raise InputError(f"the frame error rate to find must lie between 0 and 1, not {target}")
        name, (first,) = plan_curve(subject, "ebn0_db", [0.0], params)
        code, frames = first.code, self.max_frames or math.ceil(self.max_errors / target)
        if frames * target < 1:
            raise InputError(f"{frames} frames cannot show a frame error rate of {target:g}")
        at = round(theory.ebn0_from_snr(code.design_snr, code.true_rate), 1) if code else 0.0
        sides: dict[bool, tuple[float, float]] = {}  # by whether too many are lost: dB, log rate
        step = 0.4
        while len(sides) < 2 or sides[False][0] - sides[True][0] > _FOUND_WITHIN_DB:
            if abs(at) > 99:
                raise InputError(f"{name} never crosses a frame error rate of {target:g}")
            tally = self.measure(replace(first, value=at), name, frames).total.tally
            rate = (tally.frame_errors or 0.5) / tally.frames
            sides[rate > target] = at, math.log(rate)
            if len(sides) == 2:
                at = round((sides[False][0] + sides[True][0]) / 2, 4)
            else:
                at, step = round(at + (step if rate > target else -step), 4), 2 * step
        (low, above), (high, below) = sides[True], sides[False]
        return low + (high - low) * (above - math.log(target)) / (above - below)

    def measure(self, problem: Problem, name: str, frames: int | None = None) -> Point:
        frames = frames or self.max_frames or (2**62 if self.max_seconds else 10_000)
        blank = Row(
            problem.key,
            name,
            self.seed,
            curve=problem.curve,
            swept=problem.swept,
            value=_label(problem.value),
        )
        self._file = self._file or (ResultFile(self.out, create=True) if self.out else None)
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
                outcome, before, clock = jobs.popleft().result(), clock, time.monotonic()
                row = self._counted(outcome, point, replace(blank, seconds=clock - before))
                if unsaved.seconds > _SAVE_SECONDS or unsaved.end_frame != row.first_frame:
                    self._save(unsaved)
                    unsaved, depth = blank, self._pool.depth()
                point.total, unsaved = point.total + row, unsaved + row
        finally:
            self._save(unsaved)
            for job in jobs:
                job.cancel()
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


def plan_curve(
    subject: Subject, swept: str, values: Iterable[Any], params: Mapping[str, Any] | None
) -> tuple[str, list[Problem]]:
    """A curve's name and its checked problems. With no values, that is the subject as it is."""
    source, implied = (subject, {}) if isinstance(subject, Flowgraph) else open_file(subject)
    params = dict(params or {})
    title = "flowgraph" if isinstance(source, Flowgraph) else source.path.stem
    if implied:
        title = (
            str(subject).strip().lower() if isinstance(subject, str) else repr(implied["profile"])
        )
        title = Path(str(subject)).name if title.endswith(".toml") else title
    problems = [Problem(source, implied | params, swept, value) for value in values]
    problems = problems or [Problem(source, implied | params)]
    if overruled := {"seed", "frames", "ebn0" if swept in NOISE_LEVELS else swept, swept} & set(
        params
    ):
        raise InputError(f"the sweep itself sets '{overruled.pop()}'. See --seed and --max-frames.")
    if len({problem.key for problem in problems}) < len({_label(p.value) for p in problems}):
        raise InputError(
            f"some values of '{swept}' give the same flowgraph. For seeds, use --seed."
        )
    return " ".join(
        [title, *(f"{name}={_label(value)}" for name, value in params.items())]
    ), problems


def _label(value: Any) -> str:
    if isinstance(value, Code):
        return repr(value)
    return "" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)


def _spans(problem: Problem, earlier: list[Row], frames: int) -> Iterator[tuple[int, int]]:
    """The first frame and the length of each job, in order, around the frames already counted."""
    at = 0
    for start, end in [*((row.first_frame, row.end_frame) for row in earlier), (2**62, 0)]:
        while at < start and frames > 0:
            count = min(problem.frames_at_once(at), start - at, frames)
            yield at, count
            at, frames = at + count, frames - count
        at = end
