"""The ways in which the thesis's decoders, and AMP, form a step's statistic.

Each gives a direction u among the samples and a variance c, so that Xᵀu + √(n/c) β̂ is close to
√(n/c) β plus standard normal noise. They all work on a batch of frames at once.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...support.arrays import Bools, Doubles, Floats

_TINY = 1e-12


def _dot(left: Any, right: Any) -> Doubles:
    return np.asarray(np.einsum("...n,...n->...", left, right), np.float64)


def _unit(vectors: Any) -> tuple[Doubles, Doubles]:
    """Unit vectors, and the squared lengths."""
    energy = _dot(vectors, vectors) + _TINY
    return vectors / np.sqrt(energy)[:, None], energy


@dataclass
class Received:
    samples: Doubles  # Y, zero where erased
    count: Doubles  # n, without the erasures
    noise: Doubles  # σ²

    def __getitem__(self, frames: Any) -> "Received":
        return Received(self.samples[frames], self.count[frames], self.noise[frames])


class Statistic:
    """The plain residual: u ∝ Y − Xβ̂."""

    def __init__(self, received: Received) -> None:
        self.samples, self.count, self.noise = received.samples, received.count, received.noise

    def start(self) -> tuple[Doubles, Doubles]:
        return self._towards(self.samples)

    def update(self, estimate: Floats, fit: Floats) -> tuple[Doubles, Doubles]:
        """From β̂ and Xβ̂."""
        return self._towards(self.samples - fit)

    def _towards(self, residual: Doubles) -> tuple[Doubles, Doubles]:
        direction, energy = _unit(residual)
        return direction, energy / self.count

    def stalled(self) -> Bools:
        """The frames for which a further step would do harm."""
        return np.zeros(len(self.samples), bool)

    def keep(self, frames: Bools) -> None:
        """Forget the other frames."""
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray):
                setattr(self, name, value[frames])
            elif isinstance(value, list):
                setattr(self, name, [step[frames] for step in value])


class Amp(Statistic):
    """z = Y − Xβ̂ + z (P − ‖β̂‖²) / c: the residual with Onsager's correction."""

    def __init__(self, received: Received, after: tuple[Doubles, Doubles] | None = None) -> None:
        """It can take over `after` a step with another statistic's u and c."""
        super().__init__(received)
        direction, self.variance = after or self.start()
        self.corrected = direction * np.sqrt(self.count * self.variance)[:, None]

    def update(self, estimate: Floats, fit: Floats) -> tuple[Doubles, Doubles]:
        onsager = (1 - _dot(estimate, estimate)) / self.variance
        self.corrected = self.samples - fit + self.corrected * onsager[:, None]
        direction, self.variance = self._towards(self.corrected)
        return direction, self.variance


class Orthogonal(Statistic):
    """u = Σ λ_k G_k / ‖G_k‖, where G_k is what is new in the k-th fit, and G_0 = Y."""

    # Below this, G_k is mostly rounding error and the weights become unstable.
    _LEAST_INNOVATION = 1e-5

    def __init__(self, received: Received) -> None:
        super().__init__(received)
        self.directions = [_unit(self.samples)[0]]
        self.innovation = np.ones(len(self.samples))  # ‖G_k‖² / n

    def start(self) -> tuple[Doubles, Doubles]:
        return self.directions[0], 1 + self.noise

    def update(self, estimate: Floats, fit: Floats) -> tuple[Doubles, Doubles]:
        new = fit.astype(np.float64)
        for direction in self.directions:
            new -= _dot(new, direction)[:, None] * direction
        direction, self.innovation = self._towards(new)
        self.directions.append(direction)
        weights, variance = self.weights(estimate)
        combined = sum(w[:, None] * g for w, g in zip(weights.T, self.directions, strict=True))
        return _unit(combined)[0], variance

    def stalled(self) -> Bools:
        return np.asarray(self.innovation < self._LEAST_INNOVATION)

    def weights(self, estimate: Floats) -> tuple[Doubles, Doubles]:
        """λ up to a factor, and c."""
        raise NotImplementedError


class Deterministic(Orthogonal):
    """λ ∝ (√(1/c_0), −√(1/c_1 − 1/c_0), ...), with c_k = σ² + 1 − x_k from the update function."""

    # Once x_k has all but stopped, the decoder drifts away from it and gets worse.
    _LEAST_GAIN = 0.05

    def __init__(self, received: Received, sequence: Callable[[float], Doubles]) -> None:
        super().__init__(received)
        self.variances = self.noise[:, None] + 1 - np.array([sequence(n) for n in self.noise])
        # A slow stretch is not the end, if a faster one follows.
        gains = self.variances[:, 1:] <= (1 - self._LEAST_GAIN) * self.variances[:, :-1]
        self.last_step = (gains * np.arange(1, gains.shape[1] + 1)).max(axis=1)

    def weights(self, estimate: Floats) -> tuple[Doubles, Doubles]:
        variances = self.variances[:, : len(self.directions)]
        weights = np.sqrt(np.maximum(np.diff(1 / variances, prepend=0), 0))
        weights[:, 1:] *= -1
        return weights, variances[:, -1]

    def stalled(self) -> Bools:
        return np.asarray(super().stalled() | (len(self.directions) - 1 > self.last_step))


class Cholesky(Orthogonal):
    """λ ∝ (σ_Y − b_0ᵀβ̂, −b_1ᵀβ̂, ...), the oracle's weights, recovered from the data.

    The b_k orthonormalise β, β̂_1, β̂_2, ..., so the b_kᵀβ̂ are a Cholesky factor of their Gram
    matrix. Its first row is unknown, but its diagonal is ‖G_k‖ / √n, and that fixes the rest.
    """

    def __init__(self, received: Received) -> None:
        super().__init__(received)
        self.estimates: list[Floats] = []
        self.columns: list[Doubles] = []  # of the factor: b_0ᵀβ̂_k to b_kᵀβ̂_k

    def weights(self, estimate: Floats) -> tuple[Doubles, Doubles]:
        # b_kᵀβ̂ = fixed_k + slope_k · b_0ᵀβ̂, by forward substitution (the thesis's 2.3).
        shape = len(estimate), len(self.columns) + 1
        fixed, slope = np.zeros(shape), np.ones(shape)
        for k, (earlier, column) in enumerate(zip(self.estimates, self.columns, strict=True), 1):
            known = _dot(column[:, :k], fixed[:, :k])
            fixed[:, k] = (_dot(earlier, estimate) - known) / column[:, k]
            slope[:, k] = -_dot(column[:, :k], slope[:, :k]) / column[:, k]
        column = self._column(estimate, fixed, slope)
        self.estimates.append(estimate)
        self.columns.append(column)
        weights = -column
        weights[:, 0] += np.sqrt(1 + self.noise)
        return weights, _dot(weights, weights)

    def _column(self, estimate: Floats, fixed: Doubles, slope: Doubles) -> Doubles:
        """The larger root of Σ (b_kᵀβ̂)² = ‖β̂‖² (the thesis's 2.4)."""
        a, b = _dot(slope, slope), _dot(slope, fixed)
        c = _dot(fixed, fixed) + self.innovation - _dot(estimate, estimate)
        first = (np.sqrt(np.maximum(b * b - a * c, 0)) - b) / a
        return np.column_stack([fixed + slope * first[:, None], np.sqrt(self.innovation)])


class Calibrated(Cholesky):
    """The same weights, from βᵀβ̂ ≈ ‖β̂‖² (the thesis's Lemma 6).

    It stands in where the entries are not independent, as ‖G_k‖ then says something else.
    """

    def _overlap(self, estimate: Floats) -> Doubles:
        return _dot(estimate, estimate)

    def _column(self, estimate: Floats, fixed: Doubles, slope: Doubles) -> Doubles:
        known = fixed + slope * (self._overlap(estimate) / np.sqrt(1 + self.noise))[:, None]
        self.innovation = np.maximum(_dot(estimate, estimate) - _dot(known, known), _TINY)
        return np.column_stack([known, np.sqrt(self.innovation)])


class Oracle(Calibrated):
    """The same weights, computed from the β that was sent. For simulations only."""

    def __init__(self, received: Received, sent: Floats) -> None:
        super().__init__(received)
        self.sent = sent

    def _overlap(self, estimate: Floats) -> Doubles:
        return _dot(self.sent, estimate)
