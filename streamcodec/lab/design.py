"""Designing a code: theory proposes, and simulation confirms."""

import math
from collections.abc import Callable, Mapping
from typing import Any, Literal

from .. import theory
from ..code import Code
from ..errors import StreamcodecError
from ..settings import Checked, exactly_one, setting
from ..tally import Tally
from .proposals import Brief, propose
from .sweep import Sweep

_MOST_GAP_DB = 20


class Design(metaclass=Checked):
    """What a code must do. `find` gives the one nearest the Shannon limit that does it."""

    rate: float | None = setting(None, about="payload bits per sample", ge=0.01, le=12)
    snr_db: float | None = setting(None, about="in place of a rate", ge=-12, le=80)
    payload_bytes: int = setting(1024, about="at most", ge=16, le=2**19)
    frame_error_rate: float = setting(0.01, about="at most", ge=1e-6, le=0.5)
    family: Literal["block", "coupled", "packet"] = setting("block", about="the kind of code")
    section_size: Literal[32, 64, 128, 256, 512, 1024] = setting(256, about="M")
    gap_db: float | None = setting(None, about="try only this gap", gt=0, le=_MOST_GAP_DB)
    fixed: Mapping[str, Any] = setting({}, about="a code's parameters that are not up for choice")

    def __post_init__(self) -> None:
        exactly_one(self, "rate", "snr_db")

    def proposals(self, gap_db: float) -> list[Code]:
        rate = self.rate or round(theory.capacity(theory.from_db((self.snr_db or 0) - gap_db)), 4)
        sizes = self.payload_bytes, self.section_size
        return propose(Brief(self.family, rate, gap_db, *sizes, self.frame_error_rate, self.fixed))

    def find(self, tried: Callable[[Code, Tally], None] = lambda *_: None, seed: int = 0) -> Code:
        """A code holds if the whole 95% interval of its frame error rate is below the target."""
        gap, frames = self.gap_db or 0.5, math.ceil(10 / self.frame_error_rate)
        with Sweep(max_frames=frames, max_errors=4, seed=seed) as sweep:
            while gap <= (self.gap_db or _MOST_GAP_DB):
                for code in self.proposals(gap):
                    tally = sweep.curve(code, "gap_db", [gap])[0].total.tally
                    tried(code, tally)
                    if tally.frame_error_interval[1] <= self.frame_error_rate:
                        return code
                gap = round(gap + max(0.1, gap / 20), 1)
        raise StreamcodecError("no code holds. Try a larger gap or payload, or another family.")
