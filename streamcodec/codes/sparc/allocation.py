"""Power rules: how a frame's power is shared among its sections."""

import math
from dataclasses import dataclass

import numpy as np

from ...support.arrays import Doubles
from ...support.errors import unknown


@dataclass(frozen=True)
class PowerRule:
    """Equal powers, unless a subclass says otherwise. Its fields are parameters of `Code`."""

    def powers_for(self, sections: int, snr: float, inner_rate: float) -> Doubles:
        """Each section's power, up to a factor."""
        return np.ones(sections)


class Exponential(PowerRule):
    """P_ℓ ∝ exp(−2Cℓ/L), with C in nats."""

    level_from = 1.0  # the share of the sections that decay

    def powers_for(self, sections: int, snr: float, inner_rate: float) -> Doubles:
        position = np.minimum(np.arange(sections) / sections, self.level_from)
        return np.exp(-math.log1p(snr) * position)


@dataclass(frozen=True)
class Levelled(Exponential):
    level_from: float


@dataclass(frozen=True)
class Iterative(PowerRule):
    """Each section gets just what it needs to decode against the noise and the sections after it,
    until an even share of what is left is enough."""

    slope: float  # the rate that it is designed for, over the inner rate

    def powers_for(self, sections: int, snr: float, inner_rate: float) -> Doubles:
        power, left, rate = np.zeros(sections), snr, self.slope * inner_rate
        for section in range(sections):
            needed = 2 * math.log(2) * rate * (1 + left) / sections
            if not left / (sections - section) < needed < left:
                power[section:] = left / (sections - section)
                break
            power[section] = needed
            left -= needed
        return power


@dataclass(frozen=True)
class Listed(PowerRule):
    powers: tuple[float, ...]

    def powers_for(self, sections: int, snr: float, inner_rate: float) -> Doubles:
        return np.asarray(np.divide(self.powers, max(self.powers)))


@dataclass(frozen=True)
class Stepped(PowerRule):
    levels: tuple[tuple[int, float], ...]  # numbers of sections, and their level in dB

    def powers_for(self, sections: int, snr: float, inner_rate: float) -> Doubles:
        counts, decibels = zip(*self.levels, strict=True)
        return np.repeat(10 ** (np.array(decibels) / 10), counts)


RULES = {
    "constant": PowerRule, "exponential": Exponential, "levelled": Levelled, "iterative": Iterative,
}  # fmt: skip


def rule_name(typed: str) -> str:
    if typed.lower() not in RULES:
        raise unknown("power rule", typed, RULES)
    return typed.lower()
