"""A code's flat table of parameters, and the parts and sizes that follow from it."""

import math
from dataclasses import fields
from functools import cached_property
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, Field, PositiveFloat

from ...support.arrays import Doubles
from ...support.settings import Checked, SettingError, changed_from_default, setting, settings_of
from ...theory.limits import snr_from_gap
from ..interface import BATCH_SAMPLES, FrameCode
from .allocation import RULES, Listed, PowerRule, Stepped, rule_name
from .dictionaries import KINDS, Coupled, DictionaryKind
from .outer.shape import OuterShape

MOST_SAMPLES = 2**24
MOST_SNR = 1e12
# The parameters that only some codes have a use for.
NEEDS = {
    "allocation": "no powers, levels or window",
    "level_from": "the allocation levelled",
    "slope": "the allocation iterative, and no powers, levels or window",
    "growth": "a window",
    "overhang": "a window",
}

Level = tuple[Annotated[int, Field(ge=1)], Annotated[float, Field(ge=-150, le=150)]]
Kind = Literal["spread", "hadamard", "gaussian", "bernoulli"]
Rule = Annotated[str, AfterValidator(rule_name)]
Part = TypeVar("Part", PowerRule, DictionaryKind)


class Code(FrameCode, metaclass=Checked, frozen=True):
    """A sparse superposition code: an `outer` code, a `power_rule` and a `dictionary_kind`.

    >>> Code(sections=1024, parity=16, rate=1, gap_db=2.5).payload_bytes
    998
    """

    sections: int = setting(about="L, the number of sections", ge=1, le=2**20)
    section_size: int = setting(256, about="M, a power of two", ge=2, le=65536)
    rate: float | None = setting(None, about="payload bits per sample", ge=1e-3, le=16, one_of="n")
    samples: int | None = setting(None, about="n", ge=16, le=MOST_SAMPLES, one_of="n")
    parity: int = setting(0, about="Reed-Solomon parity symbols; two correct a section", ge=0)
    interleave: int = setting(1, about="Reed-Solomon words in a frame, at least", ge=1, le=64)
    outer_share: float = setting(0.0, about="δ, in place of parity", ge=0, lt=1)
    checks: int = setting(0, about="parity checks over GF(256)", ge=0, le=2048, multiple_of=16)
    gap_db: float | None = setting(None, about="design point", ge=-3, le=60, one_of="snr")
    snr: float | None = setting(None, about="design point", ge=1e-4, one_of="snr")
    allocation: Rule | None = setting(None, about="the power rule; by default iterative")
    level_from: float = setting(0.7, about="levelled: share of sections that decay", ge=0, le=1)
    slope: float = setting(1.0, about="iterative: design rate over the inner rate", ge=0, le=4)
    powers: tuple[PositiveFloat, ...] = setting((), about="for each section, in place of a rule")
    levels: tuple[Level, ...] = setting((), about="[sections, dB] pairs, in place of a rule")
    dictionary: Kind = setting("spread", about="the kind of columns")
    window: int = setting(0, about="couple the sections: samples that each spans", ge=0)
    growth: float = setting(0.0, about="power grows by e**growth along a window", ge=0, le=10)
    overhang: float = setting(0.0, about="how densely windows hang over the ends", ge=0, le=1)
    seed: int = setting(0, about="picks the dictionary", ge=0, lt=2**64)

    def __post_init__(self) -> None:
        if self.section_size.bit_count() != 1:
            raise SettingError("section_size must be a power of two", ("section_size",))
        if sum(map(bool, (self.parity, self.outer_share, self.checks))) > 1:
            raise SettingError("give only one of parity, outer_share and checks")
        if self.window and self.checks:
            raise SettingError("give a window or checks, not both", ("window",))
        for name in "window", "checks":
            if getattr(self, name) and self.dictionary != "spread":
                raise SettingError(f"only the spread dictionary takes {name}", (name,))
        self.outer.check()
        if self.rate and not self.payload_bytes:
            raise SettingError("no payload fits beside the 4-byte CRC, so give samples, not rate")
        if not 16 <= self.frame_samples <= MOST_SAMPLES:
            raise SettingError(f"a frame has 16 to 2^24 samples, not {self.frame_samples}")
        if self.true_rate > 16 or self.design_snr > MOST_SNR:
            raise SettingError(f"the rate is at most 16, and the design snr at most {MOST_SNR:g}")
        self.dictionary_kind.check(self.sections, self.section_size, self.frame_samples)
        if self.powers and self.levels:
            raise SettingError("give powers or levels, not both", ("levels",))
        listed = len(self.powers) + sum(count for count, _ in self.levels)
        if listed not in (0, self.sections):
            name = "powers" if self.powers else "levels"
            raise SettingError(f"{name} covers {listed} of {self.sections} sections", (name,))
        self._refuse_unused()

    def _refuse_unused(self) -> None:
        for name, value in changed_from_default(self).items():
            # A window does give constant powers, so it is no mistake to name that rule.
            if name not in self.table and RULES.get(value) is not type(self.power_rule):
                raise SettingError(f"{name} has no effect here: it needs {NEEDS[name]}", (name,))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Code) and self.table == other.table

    def __hash__(self) -> int:
        return hash(tuple(self.table.values()))

    def __str__(self) -> str:
        return f"rate {self.true_rate:.3g}, {self.payload_bytes} bytes"

    def __repr__(self) -> str:
        return f"Code({', '.join(f'{k}={v!r}' for k, v in changed_from_default(self).items())})"

    @cached_property
    def table(self) -> dict[str, Any]:
        """Every parameter that has an effect, so that no later default matters."""
        rule = next((name for name, rule in RULES.items() if rule is type(self.power_rule)), None)
        used = vars(self.power_rule) | vars(self.dictionary_kind)
        used["allocation"] = None if self.window else rule
        values = {k: used.get(k) if k in NEEDS else v for k, v in settings_of(self).items()}
        return {name: value for name, value in values.items() if value not in (None, ())}

    @cached_property
    def outer(self) -> OuterShape:
        bits = self.section_size.bit_length() - 1
        shape = OuterShape(self.sections, bits, self.parity, self.checks, self.interleave)
        return shape.with_share(self.outer_share) if self.outer_share else shape

    @cached_property
    def power_rule(self) -> PowerRule:
        rule = RULES["constant" if self.window else self.allocation or "iterative"]
        return self._part(Listed if self.powers else Stepped if self.levels else rule)

    @cached_property
    def dictionary_kind(self) -> DictionaryKind:
        return self._part(Coupled if self.window else KINDS[self.dictionary])

    def _part(self, kind: type[Part]) -> Part:
        return kind(**{field.name: getattr(self, field.name) for field in fields(kind)})

    @cached_property
    def payload_bytes(self) -> int:  # type: ignore[override]
        return self.outer.payload_bytes

    @cached_property
    def frame_samples(self) -> int:  # type: ignore[override]
        return self.samples or math.floor(8 * self.payload_bytes / (self.rate or 1))

    @property
    def true_rate(self) -> float:
        """The inner rate, if no payload fits."""
        return super().true_rate or self.inner_rate

    @property
    def inner_rate(self) -> float:
        """L log2(M) / n."""
        return self.sections * self.outer.section_bits / self.frame_samples

    @property
    def design_snr(self) -> float:
        return self.snr or snr_from_gap(self.gap_db or 0, self.true_rate)

    @cached_property
    def design_noise(self) -> float:
        return 1 / self.design_snr

    @property
    def batch_frames(self) -> int:
        return max(1, BATCH_SAMPLES // max(self.frame_samples, 4 * self.sections))

    def power(self) -> Doubles:
        """Each section's share of the power."""
        power = self.power_rule.powers_for(self.sections, self.design_snr, self.inner_rate)
        return power / float(power.sum())
