"""The update function: the success rate after a step of the decoder, given the one before."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..support.arrays import Doubles
from ..support.errors import InputError
from .coupled import frame_evolution
from .section import (
    NORMAL_POINTS,
    expected_weight,
    normal_cdf,
    normal_mean,
    section_error_probability,
)

_MOST_STEPS = 2000


@dataclass(frozen=True)
class UpdateFunction:
    """g_L(x) = Σ P_ℓ g(α_ℓ(x)), where α_ℓ(x)² = n P_ℓ / (σ² + 1 − x).

    >>> g = UpdateFunction(np.full(512, 1 / 512), section_size=64, samples=4096, snr=7)
    >>> round(g.crossing_point(), 3)
    1.0
    """

    power: Doubles  # P_ℓ, summing to one
    section_size: int
    samples: int
    snr: float
    signed: bool = False
    checked: bool = False  # parity checks take part in decoding, from about the crossing point on

    @staticmethod
    def of(code: Any, snr: float | None = None) -> "UpdateFunction":
        """For a `streamcodec.Code`, at its design point unless `snr` is given.

        It describes the inner code, before Reed-Solomon corrects anything.
        """
        sizes = code.power(), code.section_size, code.frame_samples, snr or code.design_snr
        if code.window:
            return CoupledUpdate(*sizes, True, coupling=(code.window, code.growth, code.overhang))
        return UpdateFunction(*sizes, code.dictionary == "spread", bool(code.checks))

    def shifts(self, x: ArrayLike) -> Doubles:
        """α_ℓ(x), with the sections along the last axis."""
        unknown = 1 / self.snr + 1 - np.asarray(x, float)[..., None]
        return np.asarray(np.sqrt(self.samples * self.power / unknown))

    def progression(self, x: ArrayLike) -> Doubles:
        """Each section's expected weight after a step from success rate x."""
        return expected_weight(self.shifts(x), self.section_size, self.signed)

    def __call__(self, x: ArrayLike) -> Doubles:
        return np.asarray(np.minimum(self.progression(x) @ self.power, 1))

    def sequence(self, steps: int) -> Doubles:
        """x_0 = 0, x_1, ..., x_steps."""
        rates = [0.0]
        for _ in range(steps):
            rates.append(float(self(rates[-1])))
        return np.array(rates)

    def crossing_point(self) -> float:
        """The first x at which g_L(x) = x, where the decoder stalls."""
        x = 0.0
        for _ in range(_MOST_STEPS):
            before, x = x, float(self(x))
            if x - before < 1e-6 * (1 / self.snr + 1 - x):
                break
        return x

    def section_error_rate(self) -> float:
        """The share of sections that are wrong at the crossing point."""
        if self.checked:
            raise InputError(
                "state evolution cannot tell how many sections a code's parity checks put right. "
                "Measure that with `streamcodec ber`."
            )
        shifts = self.shifts(self.crossing_point())
        return float(section_error_probability(shifts, self.section_size, self.signed).mean())

    def threshold_progression(self, x: ArrayLike, a: float = 0.5) -> Doubles:
        """Φ(α_ℓ(x) − τ): the chance that the sent column passes τ = √(2 ln M) + a."""
        return normal_cdf(self.shifts(x) - math.sqrt(2 * math.log(self.section_size)) - a)

    def threshold(self, x: ArrayLike, a: float = 0.5) -> Doubles:
        """The threshold decoder's update function. It leaves false alarms out."""
        return np.asarray(self.threshold_progression(x, a) @ self.power)


@dataclass(frozen=True)
class CoupledUpdate(UpdateFunction):
    """A coupled code's. Each place in the frame has its own interference, so x stands for the
    state in which decoding reaches that success rate, or else stalls."""

    coupling: tuple[int, float, float] = (0, 0, 0)  # window, growth and overhang

    def shifts(self, x: ArrayLike) -> Doubles:
        steps = np.minimum(self._rates.searchsorted(x), len(self._rates) - 1)
        wanted, sections, found = set(np.ravel(steps).tolist()), np.arange(len(self.power)), {}
        for step, (_, shift, count) in enumerate(self._evolution()):
            if step in wanted:
                found[step] = shift[np.cumsum(count).searchsorted(sections + 0.5)]
        return np.reshape([found[step] for step in np.ravel(steps)], (*np.shape(x), -1))

    def __call__(self, x: ArrayLike) -> Doubles:
        after = np.append(self._rates[1:], self._rates[-1])
        return np.asarray(np.interp(np.asarray(x, float), self._rates, after))

    def crossing_point(self) -> float:
        return float(self._rates[-1])

    @cached_property
    def _rates(self) -> Doubles:
        return np.maximum.accumulate([rate for rate, *_ in self._evolution()])

    def _evolution(self) -> Iterator[tuple[float, Doubles, Doubles]]:
        sizes = len(self.power), self.section_size, self.samples
        return frame_evolution(*sizes, self.snr, self.coupling)


def _exponential_shifts(x: ArrayLike, size: int, snr: float, rate: float) -> Doubles:
    """α(u, x) = τ √((1 + 1/snr − u) (C / R) / (1 + 1/snr − x)), for u spread evenly over 0 to 1."""
    u, top = (np.arange(200) + 0.5) / 200, 1 + 1 / snr
    share = (top - u) / (top - np.asarray(x, float)[..., None])
    return np.asarray(np.sqrt(math.log(size) * share * math.log2(1 + snr) / rate))


def integral_update(x: ArrayLike, section_size: int, snr: float, rate: float) -> Doubles:
    """g(x) = E g(U, x), the limit of g_L for the exponential allocation (the thesis's Lemma 7)."""
    shifts = _exponential_shifts(x, section_size, snr, rate)
    return np.asarray(expected_weight(shifts, section_size).mean(axis=-1))


def update_lower_bound(x: ArrayLike, section_size: int, snr: float, rate: float) -> Doubles:
    """Jensen's bound on g(x): E[1 / (1 + M e^(−α²/2 − αZ))] (the thesis's Lemma 9)."""
    alpha = _exponential_shifts(x, section_size, snr, rate)[..., None]
    weight = 1 / (1 + section_size * np.exp(-(alpha**2) / 2 - alpha * NORMAL_POINTS))
    return np.asarray(normal_mean(weight).mean(axis=-1))
