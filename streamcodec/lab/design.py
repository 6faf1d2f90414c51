"""Designing a code: theory proposes, and simulation confirms."""

import math
from collections.abc import Callable, Mapping
from typing import Any, Literal

from .. import theory
from ..codes.sparc.code import Code
from ..support.errors import StreamcodecError
from ..support.settings import Checked, setting
from ..theory.tally import Tally
from .proposals import Brief, long_shots, propose
from .sweep import Sweep

_MOST_GAP_DB = 20
_SHORT_BYTES = 256  # beyond, the margins of theory's own proposals cost little
_CHEAP_BYTES = 2**22  # a second or two of simulation


class Design(metaclass=Checked):
    """What a code must do. `find` gives the one nearest the Shannon limit that does it."""

    rate: float | None = setting(None, about="payload bits a sample", ge=0.01, le=12, one_of="R")
    snr_db: float | None = setting(None, about="in place of a rate", ge=-12, le=80, one_of="R")
    payload_bytes: int = setting(1024, about="at most", ge=16, le=2**19)
    frame_error_rate: float = setting(0.01, about="at most", ge=1e-6, le=0.5)
    family: Literal["block", "coupled", "packet"] = setting("block", about="the kind of code")
    section_size: Literal[32, 64, 128, 256, 512, 1024] = setting(256, about="M")
    gap_db: float | None = setting(None, about="try only this gap", gt=0, le=_MOST_GAP_DB)
    fixed: Mapping[str, Any] = setting({}, about="a code's parameters that are not up for choice")

    def proposals(self, gap_db: float) -> list[Code]:
        """The codes that theory expects to hold."""
        return propose(self._brief(gap_db))

    def find(self, tried: Callable[[Code, Tally], None] = lambda *_: None, seed: int = 0) -> Code:
        """A code holds if the whole 95% interval of its frame error rate is below the target."""
        gap, rival = self.gap_db or 0.5, ""
        while gap <= (self.gap_db or _MOST_GAP_DB):
            if not self.gap_db and (rival := self.uncoded_rival(gap, self.payload_bytes)):
                break
            for code in self._candidates(gap):
                if self.gap_db or not self.uncoded_rival(gap, code.payload_bytes):
                    tally = self._simulate(code, gap, seed)
                    tried(code, tally)
                    if tally.frame_error_interval[1] <= self.frame_error_rate:
                        return code
            gap = round(gap + max(0.1, gap / 40), 1)
        problem = f"no code holds that is better than none: {rival}" if rival else "no code holds"
        advice = "a larger gap or payload" if self.gap_db else "a larger payload"
        raise StreamcodecError(f"{problem}. Try {advice}, a lower rate or another family.")

    def uncoded_rival(self, gap_db: float, payload_bytes: int) -> str:
        """What uncoded PAM needs for the same job, if that is no more than this gap."""
        rate = self._brief(gap_db).rate
        needed = theory.uncoded_ebn0(rate, 8 * payload_bytes, self.frame_error_rate)
        if theory.ebn0_from_snr(theory.snr_from_gap(gap_db, rate), rate) < needed:
            return ""
        return f"uncoded {2 ** math.ceil(rate)}-PAM needs an Eb/N0 of only {needed:.1f} dB"

    def _brief(self, gap_db: float) -> Brief:
        rate = self.rate or round(theory.capacity(theory.from_db((self.snr_db or 0) - gap_db)), 4)
        sizes = self.payload_bytes, self.section_size
        return Brief(self.family, rate, gap_db, *sizes, self.frame_error_rate, self.fixed)

    def _candidates(self, gap_db: float) -> list[Code]:
        brief = self._brief(gap_db)
        snr, samples = theory.snr_from_gap(gap_db, brief.rate), 8 * self.payload_bytes / brief.rate
        if theory.finite_length_error_rate(snr, round(samples), brief.rate) > self.frame_error_rate:
            return []  # about the best that any code of this length can do
        short = self.family == "block" and self.payload_bytes <= _SHORT_BYTES
        return list(dict.fromkeys(propose(brief) + (long_shots(brief) if short else [])))

    def _simulate(self, code: Code, gap_db: float, seed: int) -> Tally:
        """A first run passes a code that loses under a third of the target. Where frames are
        cheap, a near miss gets a run ten times as long, which passes four fifths of it."""

        def run(expected_errors: int, max_errors: int) -> Tally:
            frames = math.ceil(expected_errors / self.frame_error_rate)
            with Sweep(max_frames=frames, max_errors=max_errors, seed=seed) as sweep:
                return sweep.curve(code, "gap_db", [gap_db])[0].total.tally

        if 100 / self.frame_error_rate * code.payload_bytes > _CHEAP_BYTES:
            return run(10, 4)
        tally = run(10, 11)
        return run(100, 81) if 4 <= tally.frame_errors < 11 else tally
