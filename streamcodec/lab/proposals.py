"""Codes that state evolution expects to hold, the quickest to decode first."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from statistics import NormalDist
from typing import Any

from ..codes.sparc.code import Code
from ..codes.sparc.outer.shape import CRC_BYTES, MOST_PARITY, OuterShape
from ..support.settings import SettingError
from ..theory import UpdateFunction
from ..theory.coupled import coupled_wave
from ..theory.levels import best_levels

# None stands for constant power.
_ERROR_RATES = None, 3e-4, 1e-3, 3e-3, 8e-3
_CHECKED_ERROR_RATES = None, 0.003, 0.012, 0.025
_WINDOWS = 5, 12, 24, 36, 60  # times the square root of the frame's samples
_GROWTHS = 0, 1, 2, 3, 4
_OVERHANG = 0.7
_SECTIONS_A_WORD = 2**14  # shorter Reed-Solomon words are quicker to correct, and need more parity
_MOST_STEPS = 300
_SHORT_PARITIES = 0, 2, 4, 6, 8, 12, 16, 24
_SHORT_RULES: list[dict[str, Any]] = [
    {"allocation": "constant"},
    {"allocation": "iterative"},
    {"allocation": "iterative", "slope": 1.3},
    {"allocation": "levelled"},
]
_ERASURE_GAIN = 3  # Reed-Solomon also tries erasures, which theory leaves out


@dataclass(frozen=True)
class Brief:
    family: str  # block, coupled or packet
    rate: float
    gap_db: float
    payload_bytes: int
    section_size: int
    frame_error_rate: float
    fixed: Mapping[str, Any] = field(default_factory=dict)  # parameters that are not up for choice

    @property
    def chooses_power(self) -> bool:
        return self.fixed.keys().isdisjoint({"allocation", "slope", "powers", "levels"})

    def options(self, name: str, open_choice: Iterable[Any]) -> Iterable[Any]:
        return [self.fixed[name]] if name in self.fixed else open_choice

    def code(self, tile: int = 16, /, **choices: Any) -> Code:
        """The one with these choices that has the most sections, in whole tiles."""
        choices |= self.fixed
        outer = choices.get("parity", 0), choices.get("checks", 0), choices.get("interleave", 1)
        bits = self.section_size.bit_length() - 1

        def payload(sections: int) -> int:
            return OuterShape(sections, bits, *outer).payload_bytes

        sections = max(tile, 8 * (self.payload_bytes + CRC_BYTES) // bits // tile * tile)
        while payload(sections + tile) <= self.payload_bytes or not payload(sections):
            sections += tile
        while payload(sections - tile) == payload(sections):  # the last would carry nothing
            sections -= tile
        sizes: dict[str, Any] = {"sections": sections, "section_size": self.section_size}
        if self.chooses_power:
            sizes["allocation"] = "constant"
        return Code(**{**sizes, "rate": self.rate, "gap_db": self.gap_db, **choices})

    def parity_for(self, wrong: float, words: int = 1) -> int:
        """Errors cluster, and short frames have more than theory says, so allow for both."""
        deviations = -NormalDist().inv_cdf(self.frame_error_rate / words)
        each = wrong / words
        return 2 * math.ceil(1.2 * each + deviations * math.sqrt(1.7 * each) + 4)


def _with_levels(code: Code, error_rate: float | None) -> Code | None:
    if error_rate is None:
        return code
    sizes = code.sections, code.section_size, code.frame_samples
    found = best_levels(*sizes, code.design_snr, error_rate)
    return replace(code, allocation=None, levels=tuple(found)) if found else None


def _steps(update: UpdateFunction) -> float:
    """To come within a tenth of the final noise and interference, counting parts of a step."""
    noise = 1 / update.snr
    goal, x = 1.1 * (noise + 1 - update.crossing_point()), 0.0
    for step in range(_MOST_STEPS):
        before, x = noise + 1 - x, float(update(x))
        if (after := noise + 1 - x) <= goal:
            part = math.log(before / goal) / math.log(before / after) if before > goal else 0
            return step + part
    return math.inf


def _blocks(brief: Brief) -> Iterator[tuple[float, Code]]:
    for error_rate in _ERROR_RATES if brief.chooses_power else [None]:
        parity = brief.parity_for((error_rate or 0) * brief.code().sections)
        while parity < brief.payload_bytes / 4 + 40 and parity <= MOST_PARITY:
            if not (code := _with_levels(brief.code(parity=parity), error_rate)):
                break
            update = UpdateFunction.of(code)
            needed = brief.parity_for(update.section_error_rate() * code.sections, code.outer.words)
            if needed <= parity:
                # With a fixed parity, constant power is the last resort.
                if needed <= code.parity or error_rate is None:
                    yield _steps(update) if needed <= code.parity else math.inf, code
                break
            parity = needed


def _packets(brief: Brief) -> Iterator[tuple[float, Code]]:
    """The checks finish the job if there is about one for each section that is still wrong."""
    for error_rate in _CHECKED_ERROR_RATES if brief.chooses_power else [None]:
        checks = 32
        while code := _with_levels(brief.code(checks=checks), error_rate):
            update = replace(UpdateFunction.of(code), checked=False)
            wrong = update.section_error_rate() * code.sections
            needed = 16 * round(min(wrong, brief.payload_bytes / 5, 2048) / 16)
            if needed <= checks or "checks" in brief.fixed:
                yield _steps(update) if needed <= 32 else _MOST_STEPS + wrong, code
                break
            checks = needed


def _wave(code: Code) -> tuple[int, float] | None:
    """Between them, the frame's ends hold less than a window's worth of sections and of power."""
    samples, filled = code.frame_samples, code.window * 15 / 16
    load = code.sections / (samples - code.window + code.overhang * filled)
    snr = code.design_snr * samples / (samples - code.window + bool(code.overhang) * filled)
    return coupled_wave(code.section_size, load, snr, code.growth)


def _coupled(brief: Brief) -> Iterator[tuple[float, Code]]:
    root = math.sqrt(8 * brief.payload_bytes / brief.rate)
    sections = 8 * brief.payload_bytes // (brief.section_size.bit_length() - 1)
    words = min(8, sections // _SECTIONS_A_WORD + 1)
    for window in brief.options("window", [round(w * root) for w in _WINDOWS]):
        found = []
        for growth in brief.options("growth", _GROWTHS):
            parity = 0
            while parity <= MOST_PARITY and 64 <= window < root**2 / 3:
                coupling = {"window": window, "growth": growth, "overhang": _OVERHANG}
                try:
                    code = brief.code(**coupling, parity=parity, interleave=words)
                except SettingError as error:
                    if error.path != ("window",) or "window" in brief.fixed:
                        raise
                    break  # the parity has left too short a frame
                if not (wave := _wave(code)):
                    break
                # The decoder stops refining a tile once it is nearly sure, which leaves a few more.
                needed = brief.parity_for((1.2 * wave[1] + 2e-5) * code.sections, code.outer.words)
                if needed <= parity:
                    found.append((wave[0], code))
                    break
                parity = needed
        if found:
            yield min(found, key=lambda entry: entry[0])


def _ranked(found: Iterable[tuple[float, Code]]) -> list[Code]:
    return list(dict.fromkeys(code for _, code in sorted(found, key=lambda entry: entry[0])))


def propose(brief: Brief) -> list[Code]:
    return _ranked({"block": _blocks, "coupled": _coupled, "packet": _packets}[brief.family](brief))


def long_shots(brief: Brief) -> list[Code]:
    """Block codes with no parity or section to spare, for short frames.

    There, a margin costs decibels, and only simulation can tell how little will do. Theory is
    hopeful about short frames, so it serves to rule codes out.
    """
    from scipy.special import bdtrc

    found = []
    for parity, rule in product(_SHORT_PARITIES, _SHORT_RULES if brief.chooses_power else [{}]):
        if parity <= brief.payload_bytes / 4:
            code = brief.code(1, parity=parity, **rule)
            wrong = UpdateFunction.of(code).section_error_rate()
            lost = bdtrc(code.outer.parity // 2, code.sections, wrong)
            if lost <= _ERASURE_GAIN * brief.frame_error_rate:
                found.append((lost, code))
    return _ranked(found)
