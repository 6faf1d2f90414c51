"""`streamcodec ber`."""

import re
import sys
from collections.abc import Iterable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

from ..support.errors import InputError
from .display import live_text
from .options import Assignments, Json
from .sweep_tables import points_text, print_points, print_replay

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
        Path | None, typer.Option(metavar="CSV", help="Resume from, and add to. - prints it.")
    ] = None,
    workers: Annotated[int | None, typer.Option(help="[default: every core]")] = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on Dask.")] = None,
    require: Annotated[
        list[str] | None,
        typer.Option(metavar="LIMIT", help="Exit with 1 unless every point meets it: 'fer<1e-2'."),
    ] = None,
    frame: Annotated[
        int | None,
        typer.Option("--replay", min=0, metavar="FRAME", help="Run one frame, and show its trace."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Measure error rates over a range of noise levels, or of any parameter."""
    from ..io.names import STDOUT, leads_to
    from ..lab import Sweep
    from ..lab.plan import plan_curve
    from ..lab.replay import replay
    from ..lab.requirements import Requirement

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
    if limits:  # every point must meet them, so none may be left out
        min_fer = min_ber = 0
    params = _parameters(subjects, assignments or ())
    planned = [plan_curve(name, swept, values, params[name]) for name in subjects]
    rules: dict[str, Any] = {
        "max_errors": max_errors, "max_frames": max_frames, "max_seconds": max_seconds,
        "min_fer": min_fer, "min_ber": min_ber, "seed": seed, "out": out, "workers": workers,
        "scheduler": scheduler,
    }  # fmt: skip
    lab = Sweep(**rules)
    if frame is not None:
        if len(planned) != 1 or len(values) != 1 or find_fer is not None or limits:
            raise InputError("--replay takes one profile or flowgraph, one point and no --require")
        return print_replay(*replay(planned[0].problems[0], seed, frame), as_json)

    for curve in planned:
        lab.check_output(curve)
    # Text must not end up among the rows.
    piped = out is not None and leads_to(out, STDOUT)
    found: list[tuple[str, float]] = []
    with lab, redirect_stdout(sys.stderr if piped else sys.stdout):
        try:
            with live_text() as show:
                lab.progress = show and (lambda points: show(points_text(points, live=True)))
                for subject, curve in zip(subjects, planned, strict=True):
                    if find_fer is None:
                        lab.follow(curve)
                    else:
                        found.append((curve.name, lab.find_fer(subject, find_fer, params[subject])))
        finally:
            print_points(lab.points, found, find_fer, as_json)
    if found:
        failures = [limit.failure(*each) for limit in limits for each in found]
    else:
        failures = [limit.failure_at(point.total) for limit in limits for point in lab.points]
    if any(failures):
        print(*filter(None, failures), sep="\n", file=sys.stderr)
        raise typer.Exit(1)


def _parameters(subjects: list[str], assignments: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Each subject takes those that it has. One that none has goes to all, to be refused."""
    from ..lab.graph_problem import open_file

    files = {subject: open_file(subject)[0] for subject in subjects}
    known = {name for file in files.values() for name in file.defaults}
    return {
        subject: {
            name: value
            for name, value in file.parse(assignments).items()
            if name in file.defaults or name not in known
        }
        for subject, file in files.items()
    }


def parse_values(text: str) -> list[Any]:
    """START:STOP:STEP with both ends included, or values between commas."""
    from ..runtime.files.yaml_document import parse_value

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
