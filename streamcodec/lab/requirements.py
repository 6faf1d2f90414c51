"""Conditions that turn a sweep into a pass or a fail."""

import math
import re
from dataclasses import dataclass
from typing import Self

from ..support.errors import InputError, unknown
from ..theory.rows import Row

_FIGURES = "fer", "ber", "ser", "undetected", "ebn0"


@dataclass(frozen=True)
class Requirement:
    """An upper limit. A rate meets it only if its whole 95% interval does."""

    figure: str
    limit: float
    text: str

    @classmethod
    def parse(cls, text: str) -> Self:
        found = re.fullmatch(r"\s*(\w+)\s*<(=?)\s*(-?\d*\.?\d+(e[-+]?\d+)?)\s*", text.lower())
        if not found:
            raise InputError(
                f"--require takes a limit such as 'fer<1e-2' or 'undetected<=0', not '{text}'"
            )
        if found[1] not in _FIGURES:
            raise unknown("figure", found[1], _FIGURES)
        limit = float(found[3])
        return cls(found[1], limit if found[2] else math.nextafter(limit, -math.inf), text)

    def failure(self, subject: str, value: float) -> str | None:
        shown = (
            f"may be as high as {value:.3g}" if self.figure.endswith("er") else f"is {value:.4g}"
        )
        return (
            None if value <= self.limit else f"{subject} fails {self.text}: {self.figure} {shown}"
        )

    def failure_at(self, row: Row) -> str | None:
        tally = row.tally
        figures = {
            "fer": tally.frame_error_interval[1],
            "ber": tally.bit_error_interval[1],
            "ser": tally.section_error_interval[1],
            "undetected": tally.undetected_errors,
        }
        where = f"{row.name} at {row.swept} {row.value}" if row.swept else row.name
        if not {"fer": tally.frames, "ser": tally.sections}.get(self.figure, tally.bits):
            sink = "section_sink" if self.figure == "ser" else "ber_sink"
            return f"{where} fails {self.text}: without a {sink}, {self.figure} is not measured"
        return self.failure(where, figures[self.figure])
