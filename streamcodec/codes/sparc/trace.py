"""A decoder's progress, step by step."""

from typing import Any

import numpy as np

from ...support.arrays import Doubles, Floats, Words

TRACE_STEPS = 40


class Recorder:
    """Fills `trace`, a record array of shape (frames, TRACE_STEPS). A frame that has stopped keeps
    its last values.

    Given what was `sent`, it follows the sent columns' weights; otherwise the likeliest ones'.
    The decoder only ever writes to it.
    """

    def __init__(self, frames: int, power: Doubles, sent: Words | None = None) -> None:
        fields = [("success", "f4"), ("noise", "f4"), ("weights", "f4", (len(power),))]
        self.trace = np.zeros((frames, TRACE_STEPS), fields)
        self._power, self._sent = power, sent

    def record(self, step: int, frames: Any, noise: Any, posterior: Floats) -> None:
        """From every symbol's weight, and the noise plus interference that the step assumed."""
        if self._sent is None:
            weights, expected = posterior.max(2), np.einsum("flm,flm->fl", posterior, posterior)
        else:
            picked = self._sent[frames, :, None]
            weights = expected = np.take_along_axis(posterior, picked, 2)[..., 0]
        self.record_likeliest(step, frames, noise, weights)
        self.trace["success"][frames, step:] = (expected * self._power).sum(axis=1)[:, None]

    def record_likeliest(self, step: int, frames: Any, noise: Any, weights: Floats) -> None:
        """For a decoder that keeps only the likeliest symbol's weight."""
        self.trace["success"][frames, step:] = (weights * self._power).sum(axis=1)[:, None]
        self.trace["noise"][frames, step:] = np.reshape(noise, (-1, 1))
        self.trace["weights"][frames, step:] = weights[:, None]
