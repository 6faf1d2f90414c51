"""What `streamcodec ber` prints."""

import json
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from ..views.tables import table_text
from .display import Results, print_results

if TYPE_CHECKING:
    from ..lab import Point
    from ..theory.rows import Row


def _level(row: "Row") -> str:
    """The value that was set, and the true level where that differs, as with two awgn blocks."""
    from ..theory import gap_db, snr_from_ebn0, to_db

    if row.ebn0_db is None or not row.rate:
        return row.value
    snr = snr_from_ebn0(row.ebn0_db, row.rate)
    levels = {"ebn0_db": row.ebn0_db, "snr_db": to_db(snr), "gap_db": gap_db(snr, row.rate)}
    with suppress(ValueError):  # a flowgraph's own parameter of that name may be text
        if row.swept in levels and abs(levels[row.swept] - float(row.value)) >= 0.005:
            return f"{levels[row.swept]:.2f} (set to {row.value})"
    return row.value


def _cells(point: "Point", live: bool, intervals: bool) -> list[str]:
    from ..theory.tally import describe_rate

    row, tally = point.total, point.total.tally
    bits = describe_rate(tally.bit_error_rate, tally.bit_error_interval, intervals)
    sections = describe_rate(tally.section_error_rate, tally.section_error_interval, in_full=False)
    left = "" if point.seconds_left is None else f"{point.seconds_left:.0f} s left"
    return [
        row.name, _level(row), str(tally.frames), str(tally.frame_errors),
        describe_rate(tally.frame_error_rate, tally.frame_error_interval, intervals),
        bits if tally.bits else "",
        sections if tally.sections else "",
        str(tally.undetected_errors),
        f"{tally.bits / (row.seconds or 1) / 1e6:.3g}",
        point.stopped or (left if live else "cut"),
    ]  # fmt: skip


def points_text(points: Sequence["Point"], live: bool = False) -> str:
    """On a narrow terminal, the intervals are left out."""
    width, height = shutil.get_terminal_size((10**6, 24))
    head = ["name", points[0].total.swept, "frames", "lost", "FER", "BER", "SER", "undet."]
    shown = points[-max(1, height - 3) :] if live else points
    for intervals in True, False:
        rows = [[*head, "Mbit/s", "stop"], *(_cells(point, live, intervals) for point in shown)]
        text = table_text(rows, "<>>><<<>><", 2 if intervals else 1)
        if max(map(len, text.splitlines())) <= width:
            break
    return text


def print_points(
    points: Sequence["Point"], found: list[tuple[str, float]], fer: float | None, as_json: bool
) -> None:
    if as_json:
        rows = [vars(p.total) | asdict(p.total.tally) | {"stopped": p.stopped} for p in points]
        rows = [{key: value for key, value in row.items() if key != "tally"} for row in rows]
        print(json.dumps({"points": rows, "found_ebn0_db": dict(found)}))
    elif points:
        print(points_text(points))
        if resumed := sum(point.resumed for point in points):
            print(f"{resumed} of these points include frames from the result file.")
        for name, ebn0 in found:
            print(f"{name} loses {fer:g} of its frames at Eb/N0 {ebn0:.2f} dB")


def print_replay(results: Results, trace: Any, as_json: bool) -> None:
    steps = [] if trace is None else list(trace)
    while len(steps) > 1 and steps[-1] == steps[-2]:
        steps.pop()
    if as_json:
        columns = ("success", "noise", "weights")
        return print_results(
            {**results, "steps": [{c: s[c] for c in columns} for s in steps]}, True
        )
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
