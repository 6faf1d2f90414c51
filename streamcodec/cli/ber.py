"""`streamcodec ber` and `streamcodec plot`."""

import json
import re
import signal
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..errors import InputError
from .display import live_text, print_results, table_text
from .options import Assignments, Json

if TYPE_CHECKING:
    from ..lab import Point

MOST_POINTS = 1000


def _values(about: str) -> Any:
    return typer.Option(metavar="VALUES", help=about)


def ber(
    subjects: Annotated[list[str], typer.Argument(metavar="PROFILE_OR_FLOWGRAPH...")],
    ebn0: Annotated[
        str | None, _values("Eb/N0 in dB: START:STOP:STEP, or a list like 3,4.")
    ] = None,
    snr: Annotated[str | None, _values("Or the snr in dB.")] = None,
    gap: Annotated[str | None, _values("Or dB above the Shannon limit.")] = None,
    sweep: Annotated[
        str | None, typer.Option(metavar="NAME=VALUES", help="Or a flowgraph's parameter.")
    ] = None,
    find_fer: Annotated[
        float | None, typer.Option(metavar="RATE", help="Or find the Eb/N0 that gives this rate.")
    ] = None,
    assignments: Assignments = None,
    max_errors: Annotated[int, typer.Option(help="Stop a point at this many lost frames.")] = 100,
    max_frames: Annotated[int | None, typer.Option(help="Or frames. [default: 10000]")] = None,
    max_seconds: Annotated[float | None, typer.Option(help="Or seconds.")] = None,
    min_fer: Annotated[float, typer.Option(help="End a curve below this frame error rate.")] = 0,
    min_ber: Annotated[float, typer.Option(help="End a curve below this bit error rate.")] = 0,
    seed: int = 0,
    out: Annotated[
        Path | None, typer.Option(metavar="CSV", help="Resume from, and add to.")
    ] = None,
    workers: Annotated[int | None, typer.Option(help="[default: every core]")] = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on Dask.")] = None,
    require: Annotated[
        list[str] | None,
        typer.Option(metavar="LIMIT", help="Exit with 1 unless every point meets it: 'fer<1e-2'."),
    ] = None,
    replay: Annotated[
        int | None, typer.Option(min=0, metavar="FRAME", help="Run one frame, and show its trace.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Measure error rates over a range of noise levels, or of any parameter."""
    from ..lab import Sweep
    from ..lab.problem import open_subject
    from ..lab.requirements import Requirement
    from ..lab.sweep import plan_curve

    asked = {"ebn0_db": ebn0, "snr_db": snr, "gap_db": gap, "sweep": sweep, "find": find_fer}
    if len(given := [name for name, text in asked.items() if text is not None]) != 1:
        raise InputError(
            "give one of --ebn0, --snr, --gap, --sweep and --find-fer, as in --ebn0 3:4:0.25"
        )
    swept, text = given[0], str(asked[given[0]])
    if sweep is not None:
        swept, _, text = (part.strip() for part in sweep.partition("="))
    swept, values = (swept, parse_values(text)) if find_fer is None else ("ebn0_db", [0.0])
    limits = [Requirement.parse(limit) for limit in require or ()]
    if any((limit.figure == "ebn0") != (find_fer is not None) for limit in limits):
        raise InputError("--find-fer goes with a limit on ebn0, and a sweep with the other limits")
    params = {name: open_subject(name)[0].parse(assignments or ()) for name in subjects}  # type: ignore[union-attr]
    planned = [plan_curve(name, swept, values, params[name]) for name in subjects]
    rules: dict[str, Any] = {
        "max_errors": max_errors, "max_frames": max_frames, "max_seconds": max_seconds,
        "min_fer": min_fer, "min_ber": min_ber, "seed": seed, "out": out, "workers": workers,
        "scheduler": scheduler,
    }  # fmt: skip
    lab = Sweep(**rules)
    if replay is not None:
        if len(planned) != 1 or len(values) != 1 or find_fer is not None:
            raise InputError("--replay takes one profile or flowgraph, at one point")
        return _replay(planned[0][1][0], seed, replay, as_json)

    found: dict[str, float] = {}
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    with lab:
        try:
            with live_text() as show:
                lab.progress = show and (lambda points: show(_table(points[-20:])))
                for subject, (name, _) in zip(subjects, planned, strict=True):
                    if find_fer is None:
                        lab.curve(subject, swept, values, params[subject])
                    else:
                        found[name] = lab.find_fer(subject, find_fer, params[subject])
        finally:
            _report(lab.points, found, find_fer, as_json)
    if found:
        failures = [limit.failure(*each) for limit in limits for each in found.items()]
    else:
        failures = [limit.failure_at(point.total) for limit in limits for point in lab.points]
    if any(failures):
        print(*filter(None, failures), sep="\n", file=sys.stderr)
        raise typer.Exit(1)


def parse_values(text: str) -> list[Any]:
    """START:STOP:STEP with both ends included, or values between commas."""
    from ..runtime.yaml_document import parse_value

    parts = [parse_value(part.strip()) for part in re.split("[:,]", text)]
    if ":" not in text and None not in parts:
        return parts
    start, stop, step = [*parts, 1, 0][:3]
    numeric = all(isinstance(part, int | float) and abs(part) < 1e300 for part in parts)
    if (
        "," in text
        or len(parts) not in (2, 3)
        or not numeric
        or not step
        or (stop - start) / step < 0
    ):
        raise InputError(
            f"'{text}' should be START:STOP:STEP, such as 3:4:0.25, or a list such as 3,3.5"
        )
    if (steps := (stop - start) / step + 1e-9) >= MOST_POINTS:
        raise InputError(f"'{text}' is more than {MOST_POINTS} points")
    return [round(start + index * step, 12) for index in range(int(steps) + 1)]


def _table(points: Sequence["Point"]) -> str:
    from ..tally import describe_rate

    swept = points[0].total.swept
    rows = [["name", swept, "frames", "lost", "FER", "BER", "SER", "undet.", "Mbit/s", "stop"]]
    for point in points:
        row, tally = point.total, point.total.tally
        left = "" if point.seconds_left is None else f"{point.seconds_left:.0f} s left"
        rows.append([
            row.name, row.value, str(tally.frames), str(tally.frame_errors),
            describe_rate(tally.frame_error_rate, tally.frame_error_interval),
            describe_rate(tally.bit_error_rate, tally.bit_error_interval) if tally.bits else "",
            f"{tally.section_error_rate:.1e}" if tally.sections else "",
            str(tally.undetected_errors),
            f"{tally.bits / (row.seconds or 1) / 1e6:.3g}",
            point.stopped or left,
        ])  # fmt: skip
    return table_text(rows, "<>>><<<>><")


def _report(
    points: Sequence["Point"], found: dict[str, float], fer: float | None, as_json: bool
) -> None:
    if as_json:
        rows = [vars(p.total) | asdict(p.total.tally) | {"stopped": p.stopped} for p in points]
        rows = [{key: value for key, value in row.items() if key != "tally"} for row in rows]
        print(json.dumps({"points": rows, "found_ebn0_db": found}))
    elif points:
        print(_table(points))
        for name, ebn0 in found.items():
            print(f"{name} loses {fer:g} of its frames at Eb/N0 {ebn0:.2f} dB")


def _replay(problem: Any, seed: int, frame: int, as_json: bool) -> None:
    from ..lab.replay import replay

    results, trace = replay(problem, seed, frame)
    steps = [] if trace is None else list(trace)
    while len(steps) > 1 and steps[-1] == steps[-2]:
        steps.pop()
    if as_json:
        columns = ("success", "noise", "weights")
        return print_results(results | {"steps": [{c: s[c] for c in columns} for s in steps]}, True)
    rows = [
        (
            number,
            f"{step['success']:.4f}",
            f"{step['noise']:.3g}",
            f"{(1 - step['weights']).sum():.1f}",
        )
        for number, step in enumerate(steps, 1)
    ]
    if rows:
        print(table_text([("step", "success rate", "noise", "doubtful sections"), *rows], ">>>>"))
    print_results(results, False)


def plot(
    files: Annotated[list[Path], typer.Argument(metavar="CSV...", help="From `ber --out`.")],
    out: Annotated[Path, typer.Option(metavar="IMAGE", help="A .png, .svg or .pdf file.")],
) -> None:
    """Draw bit and frame error rates, with their intervals and the theoretical limits."""
    from ..lab import plot

    plot(files, out)
