"""Figures 2.1 to 2.7 of Cho's thesis, redrawn from our own runs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any, Self

import numpy as np

from .. import blocks, theory
from ..codes.sparc.code import Code
from ..codes.sparc.outer.frame import OuterCode
from ..codes.streams import Symbols
from ..io.names import PIPE
from ..runtime import Block, Flowgraph
from ..support.arrays import Doubles
from ..support.errors import InputError
from ..theory.intervals import proportion_interval
from ..views.canvas import picture

OPERATING_POINT = Code(
    sections=512,
    section_size=64,
    samples=2926,
    snr=7,
    allocation="exponential",
    dictionary="gaussian",
)
# The point of the figures that need no runs: R = 0.8 C at C = 1.5 bits.
THEORY_POINT = replace(OPERATING_POINT, section_size=512, samples=3840, dictionary="hadamard")
SNRS = 4, 5, 7, 10, 15
_BITS = np.array([theory.capacity(snr) for snr in SNRS])  # their capacities
OUTER_SHARES = 0.05, 0.1, 0.2, 0.4
_X = np.linspace(0, 1, 101)


@dataclass(frozen=True)
class Trials:
    traces: int  # figure 2.3
    threshold_traces: int  # figure 2.5
    error_rates: int  # figures 2.6 and 2.7


QUICK = Trials(100, 100, 120)
FULL = Trials(1000, 100, 10_000)


class _Outcomes(Block):
    """Each frame's wrong bits, certainty and success rates."""

    def __enter__(self) -> Self:
        self.errors: list[Any] = []
        self.certainty: list[Any] = []
        self.success: list[Any] = []
        return self

    def process(self, received: Symbols, reference: Symbols) -> None:
        self.errors.extend(received.values ^ reference.values)
        self.certainty.extend(np.asarray(received.certainty))
        if received.trace is not None:
            self.success.extend(received.trace["success"].copy())


def _simulate(decoder: Any, snr: float, frames: int, trace: bool = False) -> _Outcomes:
    source, sink = blocks.SymbolSource(profile=OPERATING_POINT, frames=frames), _Outcomes()
    soft = blocks.SoftDecoder(decoder=decoder, trace=trace)
    link = source >> blocks.SparcEncoder() >> blocks.Awgn(snr=snr) >> soft >> sink
    Flowgraph(link, source >> sink.at_port("reference"), source >> soft.at_port("sent")).run()
    return sink


def _unit_square(axes: Any, title: str) -> None:
    axes.plot([0, 1], [0, 1], color="0.6", linewidth=0.8)
    axes.set(xlim=(0, 1), ylim=(0, 1.01), title=title)
    axes.set(xlabel="success rate before a step, x", ylabel="success rate after it")
    axes.legend(loc="lower right")


def _paths(axes: Any, success: list[Doubles], color: str, label: str) -> None:
    after = np.array(success).T
    before = np.vstack([np.zeros(after.shape[1]), after[:-1]])
    axes.plot(before, after, color=color, alpha=min(0.3, 25 / len(success)), linewidth=0.6)
    axes.plot([], [], color=color, label=f"{label}, {len(success)} frames")


def _update_function(path: Path) -> None:
    update = theory.UpdateFunction.of(THEORY_POINT)
    steps = update.sequence(30).repeat(2)
    with picture(path) as axes:
        axes.plot(_X, update(_X), label="$g_L(x)$")
        axes.plot(steps[:-1], steps[1:], ":", color="C1", label="the sequence $x_k$")
        _unit_square(axes, "2.1  The update function: L = M = 512, snr 7, R = 0.8 C")


def _progression(path: Path) -> None:
    update = theory.UpdateFunction.of(THEORY_POINT)
    u = np.cumsum(update.power) - update.power
    with picture(path, 2, 2, (7.5, 5), sharex=True, sharey=True) as grid:
        for axes, x in zip(grid.flat, (0, 0.3, 0.6, 0.9), strict=True):
            axes.plot(u, update.progression(x), label="soft")
            axes.plot(u, update.threshold_progression(x), "--", label="threshold, a = 0.5")
            axes.axvspan(0, x, color="0.9")
            axes.set(title=f"x = {x}, $g_L(x)$ = {update(x):.2f}", xlim=(0, 1))
        grid[0, 0].legend()
        grid[0, 0].figure.suptitle("2.2  Progression: L = M = 512, snr 7, R = 0.8 C")
        grid[0, 0].figure.supxlabel("u(ℓ), the share of the power before section ℓ", size=10)
        grid[0, 0].figure.supylabel("expected weight of the sent column", size=10)


def _soft_paths(path: Path, frames: int) -> None:
    with picture(path) as axes:
        _paths(axes, _simulate("oracle", 7, frames, True).success, "C1", "oracle weights")
        _paths(axes, _simulate("cholesky", 7, frames, True).success, "C0", "Cholesky weights")
        axes.plot(_X, theory.UpdateFunction.of(OPERATING_POINT)(_X), "k", label="$g_L(x)$")
        _unit_square(axes, "2.3  Soft decoders: L = 512, M = 64, snr 7, R = 0.7 C")


def _update_functions(path: Path) -> None:
    update, point = theory.UpdateFunction.of(THEORY_POINT), (512, 7, THEORY_POINT.inner_rate)
    with picture(path) as axes:
        axes.plot(_X, update(_X), label="soft, $g_L(x)$")
        axes.plot(_X, theory.update_lower_bound(_X, *point), "--", label="its lower bound")
        for a, style in (0, "-."), (0.5, ":"):
            axes.plot(_X, update.threshold(_X, a), style, label=f"threshold, a = {a}")
        _unit_square(axes, "2.4  Update functions: L = M = 512, snr 7, R = 0.8 C")


def _threshold_paths(path: Path, frames: int) -> None:
    update = theory.UpdateFunction.of(OPERATING_POINT)
    with picture(path) as axes:
        _paths(axes, _simulate("threshold", 7, frames, True).success, "0.4", "threshold decoder")
        axes.plot(_X, update.threshold(_X), "k", label="its update function, a = 0.5")
        _unit_square(axes, "2.5  The threshold decoder: L = 512, M = 64, snr 7, R = 0.7 C")


def _snr_axis(axes: Any, title: str, label: str) -> None:
    axes.set(yscale="log", title=title, ylabel=label, xlabel="capacity in bits (snr)")
    axes.set_xticks(_BITS, [f"{c:.2f}\n({s})" for c, s in zip(_BITS, SNRS, strict=True)])


def _section_errors(path: Path, runs: dict[str, list[_Outcomes]]) -> None:
    predicted = [theory.UpdateFunction.of(OPERATING_POINT, s).section_error_rate() for s in SNRS]
    with picture(path) as axes:
        for decoder, outcomes in runs.items():
            rates = [np.mean(np.array(run.errors) != 0) for run in outcomes]
            axes.plot(_BITS, rates, "o-", label=f"{decoder}, {len(outcomes[0].errors)} frames")
        axes.plot(_BITS, predicted, "k:", label="predicted for soft decoders")
        _snr_axis(axes, "2.6  Section errors: L = 512, M = 64, R = 1.05", "section error rate")
        axes.legend()


def _frames_lost(outer: OuterCode, run: _Outcomes) -> int:
    """The inner code's errors do not depend on the message, so one run serves every outer code."""
    word = outer.encode(np.zeros((1, outer.shape.payload_bytes), np.uint8))
    return int((~outer.decode(word ^ np.array(run.errors), np.array(run.certainty))[1]).sum())


def _block_errors(path: Path, runs: dict[str, list[_Outcomes]]) -> None:
    frames = len(runs["oracle"][0].errors)
    with picture(path, size=(7.5, 4.4)) as axes:
        for decoder, share in *product(["oracle"], OUTER_SHARES), ("threshold", OUTER_SHARES[-1]):
            outer = OuterCode(OPERATING_POINT.outer.with_share(share))
            rates = np.array([_frames_lost(outer, run) for run in runs[decoder]]) / frames
            total = theory.total_rate(OPERATING_POINT.inner_rate, share)
            label = f"{decoder}, δ = {share}, R = {total:.2f}"
            shown = np.where(rates > 0, rates, proportion_interval(0, frames)[1])
            last = int((rates > 0).sum()) + 1
            (line,) = axes.plot(_BITS[:last], shown[:last], label=label)
            axes.plot(_BITS[rates > 0], rates[rates > 0], "o", color=line.get_color())
            axes.plot(_BITS[rates == 0][:1], shown[rates == 0][:1], "v", color="k")
        axes.plot([], [], "kv", label="no errors: upper limit")
        _snr_axis(axes, f"2.7  After Reed-Solomon, {frames} frames", "block error rate")
        axes.figure.legend(loc="outside right center")


def draw_figures(folder: Path, trials: Trials, done: Callable[[Path], None]) -> None:
    def draw(number: int, figure: Callable[..., None], *arguments: Any) -> None:
        figure(path := folder / f"figure-2.{number}.png", *arguments)
        done(path)

    if folder == PIPE:
        raise InputError("the figures are several files, so they need a folder, not -")
    folder.mkdir(parents=True, exist_ok=True)
    draw(1, _update_function)
    draw(2, _progression)
    draw(3, _soft_paths, trials.traces)
    draw(4, _update_functions)
    draw(5, _threshold_paths, trials.threshold_traces)
    frames = trials.error_rates
    runs = {name: [_simulate(name, s, frames) for s in SNRS] for name in ("oracle", "threshold")}
    draw(6, _section_errors, runs)
    draw(7, _block_errors, runs)
