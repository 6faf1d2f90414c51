"""Drawing error-rate curves."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from .. import theory
from ..support.errors import InputError
from ..theory.rows import NOISE_LEVELS, Row
from .canvas import picture, plain

MOST_CURVES = 40
_MARKERS = "osD^P"
_LIMIT: dict[str, Any] = {"linestyle": "none", "marker": "_", "alpha": 0.5, "linewidth": 0.8}


def _position(row: Row, swept: str) -> float | str:
    if swept == "ebn0_db" and row.ebn0_db is not None:
        return row.ebn0_db
    try:
        return float(row.value.replace(",", "."))
    except ValueError:
        return plain(row.value)


def _axis(rows: list[Row]) -> str:
    kinds = {
        "ebn0_db" if row.swept in (*NOISE_LEVELS, "") and row.ebn0_db is not None else row.swept
        for row in rows
    }
    if len(kinds) == 1:
        return kinds.pop()
    if all(row.ebn0_db is not None for row in rows):
        return "ebn0_db"
    raise InputError(
        f"these results sweep different things ({', '.join(sorted(kinds))}): plot them apart"
    )


def _curves(rows: list[Row]) -> dict[str, list[Row]]:
    """By name. Where one name stands for several flowgraphs, the later ones get a number."""
    curves: dict[str, list[Row]] = defaultdict(list)
    versions: dict[str, dict[str, int]] = defaultdict(dict)
    for row in rows:
        number = versions[row.name].setdefault(row.curve, len(versions[row.name]) + 1)
        curves[row.name + f" ({number})" * (number > 1)].append(row)
    if len(curves) > MOST_CURVES:
        raise InputError(f"a picture takes at most {MOST_CURVES} curves, not {len(curves)}")
    return curves


def _draw_points(axes: Any, rows: list[Row], swept: str, kind: str, **style: Any) -> None:
    x = np.array([_position(row, swept) for row in rows])
    order = np.arange(len(x)) if x.dtype.kind == "U" else x.argsort()
    rates = np.array([getattr(row.tally, f"{kind}_error_rate") for row in rows])[order]
    low, high = np.array([getattr(row.tally, f"{kind}_error_interval") for row in rows])[order].T
    x, seen = x[order], rates > 0
    bars = np.abs([rates - low, high - rates])[:, seen]
    axes.errorbar(x[seen], rates[seen], bars, markersize=4, capsize=2, linewidth=1.2, **style)
    limits = high[~seen]
    axes.errorbar(x[~seen], limits, limits / 2, uplims=True, color=style["color"], **_LIMIT)


def _draw_references(panels: Any, curves: dict[str, list[Row]]) -> None:
    codes: dict[tuple[float, int], str] = {}  # each one's colour: grey if curves share it
    for index, (first, *_) in enumerate(curves.values()):
        if first.rate and first.samples:
            code = first.rate, first.samples
            codes[code] = "0.3" if code in codes else f"C{index}"
    limits = [theory.ebn0_from_snr(theory.snr_from_gap(0, rate), rate) for rate, _ in codes]
    left, right = panels[0].get_xlim()
    x = np.linspace(min([left, *(limit - 0.2 for limit in limits)]), right, 400)
    bottoms = [axes.get_ylim()[0] for axes in panels]
    for ((rate, samples), color), limit in zip(codes.items(), limits, strict=True):
        for axes in panels:
            axes.axvline(limit, color=color if limits.count(limit) == 1 else "0.3", linewidth=0.8)
        least = [
            theory.finite_length_error_rate(theory.snr_from_ebn0(e, rate), samples, rate) for e in x
        ]
        panels[1].plot(x, least, "--", color=color, linewidth=0.8)
    for bits in sorted({max(1, round(rate)) for rate, _ in codes} or {1}):
        uncoded = [theory.pam_bit_error_rate(ebn0, bits) for ebn0 in x]
        panels[0].plot(x, uncoded, ":", color="0.3")
        panels[0].annotate(
            f"{2**bits}-PAM" if bits > 1 else "BPSK", (x[60], uncoded[60]), va="bottom", size=8
        )
    for axes, bottom in zip(panels, bottoms, strict=True):
        axes.set(xlim=(x[0], x[-1]), ylim=(bottom, 1.3))
    if codes:
        panels[1].plot([], [], color="0.3", linewidth=0.8, label="Shannon limit on AWGN")
        panels[1].plot(
            [], [], "--", color="0.3", linewidth=0.8, label="normal approximation on AWGN"
        )
    panels[1].plot([], [], ":", color="0.3", label="uncoded PAM on AWGN")


def draw_curves(rows: list[Row], out: Path) -> None:
    """BER and FER with their 95% intervals, from one row for each point."""
    if not rows:
        raise InputError("there are no results to draw")
    swept = _axis(rows)
    curves = _curves(rows)
    inner = "bit" if all(row.tally.bits for row in rows) else "section"
    with picture(out, 1, 2, (10, 4.2), sharex=True) as panels:
        for axes, kind in zip(panels, (inner, "frame"), strict=True):
            axes.set(yscale="log", ylabel=f"{kind} error rate")
            axes.set_xlabel("Eb/N0, dB" if swept == "ebn0_db" else plain(swept))
            for index, (name, points) in enumerate(curves.items()):
                style = {"color": f"C{index}", "marker": _MARKERS[index // 10]}
                _draw_points(axes, points, swept, kind, **style)
                if kind == "frame":
                    axes.plot([], [], markersize=4, label=plain(name[:60]), **style)
        if swept == "ebn0_db":
            _draw_references(panels, curves)
        panels[1].plot(
            [],
            [],
            linestyle="none",
            marker=r"$\downarrow$",
            color="0.5",
            label="no errors: upper limit",
        )
        panels[1].figure.legend(loc="outside right upper")
