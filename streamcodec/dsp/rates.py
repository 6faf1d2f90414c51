"""Changing a stream's sample rate."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..support.errors import InputError


class RateChanger:
    """To one rate from whichever the first piece has. Samples may be complex, or have channels."""

    def __init__(self, target: float) -> None:
        self._target = target
        self.source: float | None = None
        self._stream: Any = None
        self._empty: NDArray[Any] = np.zeros(0, np.float32)

    def convert(self, values: NDArray[Any], rate: float) -> NDArray[Any]:
        kind = np.complex64 if values.dtype.kind == "c" else np.float32
        if self.source is None:
            self.source, self._empty = rate, np.zeros((0, *values.shape[1:]), kind)
            if rate != self._target:
                import soxr

                parts = values[0].size * self._empty.itemsize // 4
                self._stream = soxr.ResampleStream(rate, self._target, parts, quality="VHQ")
        if rate != self.source:
            raise InputError(f"the sample rate changed from {self.source:g} to {rate:g}")
        values = np.nan_to_num(values, posinf=0, neginf=0).astype(kind, "C", copy=False)
        return self._resampled(values, last=False)

    def finish(self) -> NDArray[Any]:
        return self._resampled(self._empty, last=True)

    def _resampled(self, values: NDArray[Any], last: bool) -> NDArray[Any]:
        if not self._stream:
            return values
        width = int(np.prod(values.shape[1:])) * values.itemsize // 4
        parts = self._stream.resample_chunk(values.view(np.float32).reshape(-1, width), last)
        return np.asarray(parts.view(values.dtype).reshape(-1, *values.shape[1:]))
