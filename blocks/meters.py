"""Sinks that measure errors."""

import time
from dataclasses import dataclass
from typing import Self

import numpy as np

from streamcodec.arrays import Bools, Ints
from streamcodec.errors import InputError
from streamcodec.runtime import Block
from streamcodec.runtime.items import Frames
from streamcodec.streams import Payloads
from streamcodec.tally import Tally, bit_errors, describe_rate


@dataclass(frozen=True)
class ErrorRates:
    frames: int
    frame_errors: int
    bits: int
    bit_errors: int
    undetected_errors: int  # frames that passed their CRC with wrong bits
    frame_error_rate: float
    frame_error_interval: tuple[float, float]
    bit_error_rate: float
    bit_error_interval: tuple[float, float]
    seconds: float
    mbit_per_second: float

    def __str__(self) -> str:
        return (
            f"{self.frames} frames, {self.frame_errors} lost, {self.undetected_errors} undetected, "
            f"{self.mbit_per_second:.3g} Mbit/s\n"
            f"FER {describe_rate(self.frame_error_rate, self.frame_error_interval)}\n"
            f"BER {describe_rate(self.bit_error_rate, self.bit_error_interval)}"
        )


class BerSink(Block):
    """Compare payloads with those sent, and report error rates with 95% intervals, and speed.

    A frame is lost if its CRC fails or any bit is wrong. One that never arrives loses every bit.
    """

    def __enter__(self) -> Self:
        self.tally = Tally()
        self._began = self._latest = time.perf_counter()
        self._first: tuple[float, int] | None = None
        return self

    def process(self, received: Payloads, reference: Payloads) -> None:
        if received.values.shape != reference.values.shape:
            raise InputError("the received and the reference payloads differ in size")
        self._count(reference, bit_errors(received.values, reference.values), received.ok)

    def unmatched(self, port: str, frames: Frames) -> None:
        if port == "reference":
            errors = np.full(len(frames), 8 * frames.values.shape[1])
            self._count(frames, errors, np.zeros(len(frames), bool))
        else:
            super().unmatched(port, frames)

    def _count(self, sent: Frames, errors: Ints, ok: Bools) -> None:
        self.tally += Tally(
            frames=len(sent),
            frame_errors=int((~ok | (errors > 0)).sum()),
            undetected_errors=int((ok & (errors > 0)).sum()),
            bits=8 * sent.values.size,
            bit_errors=int(errors.sum()),
            bit_error_squares=int(errors @ errors),
        )
        self._latest = time.perf_counter()
        self._first = self._first or (self._latest, self.tally.bits)

    def _speed(self) -> float:
        since, before = self._first or (self._latest, 0)
        # The first batch also waits for the kernels to load, so leave it out if there is more.
        if self._latest - since < 0.25:
            since, before = self._began, 0
        return (self.tally.bits - before) / (self._latest - since or 1) / 1e6

    def result(self) -> ErrorRates:
        tally, seconds = self.tally, self._latest - self._began
        figures = {
            name: getattr(tally, name)
            for name in ErrorRates.__annotations__
            if hasattr(tally, name)
        }
        return ErrorRates(**figures, seconds=seconds, mbit_per_second=self._speed())
