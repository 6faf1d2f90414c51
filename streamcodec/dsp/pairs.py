"""Real samples as complex ones: two to an item, each over √2, so that the mean power stays."""

import numpy as np

from .samples import Wave, parts


class Pairs:
    def __init__(self) -> None:
        self.odd: Wave = np.zeros(0, np.float32)  # half an item, which waits for the next call

    def pair(self, real: Wave) -> Wave:
        values = np.concatenate([self.odd, real * 0.5**0.5], dtype=np.float32)
        values, self.odd = np.split(values, [len(values) // 2 * 2])
        return values.view(np.complex64)

    def finish(self) -> Wave:
        """Any odd last sample, paired with zero."""
        return self.pair(np.zeros_like(self.odd))


def unpaired(wave: Wave) -> Wave:
    """Real samples stay as they are."""
    if wave.dtype.kind != "c":
        return wave
    with np.errstate(over="ignore", invalid="ignore"):
        return parts(np.ascontiguousarray(wave, np.complex64)) * 2**0.5
