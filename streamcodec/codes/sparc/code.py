"""A code's parameters, and the sizes and rates that follow from them."""

import math
from functools import cached_property
from typing import Annotated, Literal

from pydantic import Field

from ...support.arrays import Doubles
from ...support.settings import Checked, SettingError, changed_from_default, exactly_one, setting
from ...theory.limits import snr_from_gap
from . import allocation
from .outer.shape import OuterShape

MOST_SAMPLES = 2**24
MOST_COLUMNS = 2**24
MOST_COUPLED_COLUMNS = 2**28
MOST_CHECKED_SECTIONS = 36_864
MOST_DENSE_BYTES = 2**31
MOST_SPREAD_SECTION = 4096
MOST_PARITY = 4096
MOST_SNR = 1e12
_BATCH_SAMPLES = 2**18

Level = tuple[Annotated[int, Field(ge=1)], Annotated[float, Field(ge=-150, le=150)]]


class Code(metaclass=Checked, frozen=True):
    """A sparse superposition code with its outer code. A profile is one of these with a name.

    >>> Code(sections=1024, parity=16, rate=1, gap_db=2.5).payload_bytes
    998
    """

    sections: int = setting(about="L, the number of sections", ge=1, le=2**20)
    section_size: int = setting(256, about="M, a power of two", ge=2, le=65536)
    rate: float | None = setting(None, about="payload bits per sample", ge=1e-3, le=16)
    samples: int | None = setting(None, about="n, in place of rate", ge=16, le=MOST_SAMPLES)
    parity: int = setting(0, about="Reed-Solomon parity symbols; two correct a section", ge=0)
    interleave: int = setting(1, about="Reed-Solomon words in a frame, at least", ge=1, le=64)
    outer_share: float = setting(0.0, about="δ, in place of parity", ge=0, lt=1)
    checks: int = setting(
        0, about="parity checks over GF(256), in place of parity", ge=0, le=2048, multiple_of=16
    )
    gap_db: float | None = setting(None, about="design point, above the limit", ge=-3, le=60)
    snr: float | None = setting(None, about="design point, in place of gap_db", ge=1e-4)
    allocation: Literal["constant", "exponential", "levelled", "iterative"] = setting(
        "iterative", about="the rule that shares the power among the sections"
    )
    level_from: float = setting(0.7, about="levelled: share of sections that decay", ge=0, le=1)
    slope: float = setting(1.0, about="iterative: design rate over the inner rate", ge=0, le=4)
    powers: tuple[Annotated[float, Field(gt=0)], ...] = setting(
        (), about="each section's relative power, in place of a rule"
    )
    levels: tuple[Level, ...] = setting((), about="[sections, dB] pairs, in place of a rule")
    dictionary: Literal["spread", "hadamard", "gaussian", "bernoulli"] = setting(
        "spread", about="the kind of columns"
    )
    window: int = setting(0, about="couple the sections: samples that each spans", ge=0)
    growth: float = setting(0.0, about="power grows by e**growth along a window", ge=0, le=10)
    overhang: float = setting(0.0, about="how densely windows hang over the ends", ge=0, le=1)
    seed: int = setting(0, about="picks the dictionary", ge=0, lt=2**64)

    def __post_init__(self) -> None:
        exactly_one(self, "rate", "samples")
        exactly_one(self, "gap_db", "snr")
        if self.section_size.bit_count() != 1:
            raise SettingError("section_size must be a power of two", ("section_size",))
        if sum(map(bool, (self.parity, self.outer_share, self.checks))) > 1:
            raise SettingError("give only one of parity, outer_share and checks")
        if self.outer.parity > MOST_PARITY or self.outer.data_sections < self.outer.words:
            raise SettingError(
                f"parity is at most {MOST_PARITY}, and must leave a section for data", ("parity",)
            )
        if self.rate and not self.payload_bytes:
            raise SettingError("no payload fits beside the 4-byte CRC, so give samples, not rate")
        if not 16 <= self.frame_samples <= MOST_SAMPLES:
            raise SettingError(
                f"a frame has 16 to {MOST_SAMPLES} samples, not {self.frame_samples}"
            )
        if self.true_rate > 16 or self.design_snr > MOST_SNR:
            raise SettingError(f"the rate is at most 16, and the design snr at most {MOST_SNR:g}")
        self._check_dictionary()
        self._check_structure()
        self._check_allocation()

    def _check_dictionary(self) -> None:
        columns = self.sections * self.section_size
        size = 4 * columns * self.frame_samples
        if self.dictionary in ("gaussian", "bernoulli") and size > MOST_DENSE_BYTES:
            problem = (
                f"a {self.dictionary} dictionary of {self.frame_samples} × {columns} takes "
                f"{size / 2**30:.1f} GiB, and the limit is {MOST_DENSE_BYTES >> 30}. "
                "Use hadamard or spread, which are never held in memory."
            )
        elif self.dictionary == "spread" and self.section_size > MOST_SPREAD_SECTION:
            problem = f"spread takes a section_size up to {MOST_SPREAD_SECTION}. Use hadamard."
        elif columns > (most := MOST_COUPLED_COLUMNS if self.window else MOST_COLUMNS):
            problem = f"{columns} columns are more than {most}. Use fewer or smaller sections."
        else:
            return
        raise SettingError(problem, ("dictionary",))

    def _check_structure(self) -> None:
        if self.window and not (
            self.dictionary == "spread"
            and not self.checks
            and 64 <= self.window <= self.frame_samples // 2
        ):
            raise SettingError(
                "a window has 64 samples to half the frame, the spread dictionary and no checks",
                ("window",),
            )
        if self.checks and not (
            self.dictionary == "spread"
            and self.checks >= 32
            and self.section_size == 256
            and self.sections % 16 == 0
            and self.sections <= MOST_CHECKED_SECTIONS
        ):
            raise SettingError(
                "checks come 32 or more, and need the spread dictionary, a section_size of 256, "
                f"and sections in multiples of 16 up to {MOST_CHECKED_SECTIONS}",
                ("checks",),
            )

    def _check_allocation(self) -> None:
        if self.powers and self.levels:
            raise SettingError("give powers or levels, not both", ("levels",))
        listed = len(self.powers) + sum(count for count, _ in self.levels)
        if listed not in (0, self.sections):
            name = "powers" if self.powers else "levels"
            raise SettingError(f"{name} covers {listed} of {self.sections} sections", (name,))

    def __str__(self) -> str:
        return f"rate {self.true_rate:.3g}, {self.payload_bytes} bytes"

    def __repr__(self) -> str:
        return f"Code({', '.join(f'{k}={v!r}' for k, v in changed_from_default(self).items())})"

    @cached_property
    def outer(self) -> OuterShape:
        shape = OuterShape(
            self.sections,
            self.section_size.bit_length() - 1,
            self.parity,
            self.checks,
            self.interleave,
        )
        return shape.with_share(self.outer_share) if self.outer_share else shape

    @property
    def payload_bytes(self) -> int:
        return self.outer.payload_bytes

    @cached_property
    def frame_samples(self) -> int:
        return self.samples or math.floor(8 * self.payload_bytes / (self.rate or 1))

    @property
    def true_rate(self) -> float:
        """Payload bits per sample, after all parity and the CRC; the inner rate if none fit."""
        return 8 * self.payload_bytes / self.frame_samples or self.inner_rate

    @property
    def inner_rate(self) -> float:
        """L log2(M) / n."""
        return self.sections * self.outer.section_bits / self.frame_samples

    @property
    def design_snr(self) -> float:
        return self.snr or snr_from_gap(self.gap_db or 0, self.true_rate)

    @property
    def batch_frames(self) -> int:
        """Enough frames that a call's overhead vanishes, and few enough to stay in the cache."""
        return max(1, _BATCH_SAMPLES // max(self.frame_samples, 4 * self.sections))

    def power(self) -> Doubles:
        """Each section's share of the power."""
        if self.powers:
            return allocation.listed(self.powers)
        if self.levels:
            return allocation.stepped(self.levels)
        if self.allocation == "constant" or self.window:
            return allocation.constant(self.sections)
        if self.allocation == "iterative":
            return allocation.iterative(
                self.sections, self.design_snr, self.slope * self.inner_rate
            )
        level_from = self.level_from if self.allocation == "levelled" else 1.0
        return allocation.exponential(self.sections, self.design_snr, level_from)
