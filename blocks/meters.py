"""Sinks that measure errors."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from streamcodec.codes.measurable import Meter
from streamcodec.codes.sparc.trace import TRACE_STEPS
from streamcodec.codes.streams import Payloads, Symbols
from streamcodec.runtime import Block
from streamcodec.runtime.items import Frames
from streamcodec.support.arrays import Bools, Ints
from streamcodec.support.errors import InputError
from streamcodec.support.stopwatch import run_time
from streamcodec.theory.tally import Tally, bit_errors, describe_rate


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


def _figures(tally: Tally, record: type) -> dict[str, Any]:
    return {name: getattr(tally, name) for name in record.__annotations__ if hasattr(tally, name)}


class BerSink(Meter):
    """Compare payloads with those sent, and report error rates with 95% intervals, and speed.

    A frame is lost if its CRC fails or any bit is wrong. One that never arrives loses every bit.
    """

    def __enter__(self) -> Self:
        self._began = self._latest = run_time()
        self._first: tuple[float, int] | None = None
        return super().__enter__()

    def process(self, received: Payloads, reference: Payloads) -> None:
        if received.values.shape != reference.values.shape:
            raise InputError("the received and the reference payloads differ in size")
        self._count(reference, bit_errors(received.values, reference.values), received.ok)

    def lose(self, sent: Frames) -> None:
        self._count(sent, np.full(len(sent), 8 * sent.values.shape[1]), np.zeros(len(sent), bool))

    def _count(self, sent: Frames, errors: Ints, ok: Bools) -> None:
        self.add(
            sent,
            frame_errors=~ok | (errors > 0),
            undetected_errors=ok & (errors > 0),
            bits=8 * sent.values.shape[1],
            bit_errors=errors,
            bit_error_squares=errors**2,
        )
        self._latest = run_time()
        self._first = self._first or (self._latest, self.tally.bits)

    def _speed(self) -> float:
        since, before = self._first or (self._latest, 0)
        # The first batch also waits for the pipeline to fill, so leave it out if there is more.
        if self._latest - since < 0.25:
            since, before = self._began, 0
        return (self.tally.bits - before) / (self._latest - since or 1) / 1e6

    def result(self) -> ErrorRates:
        seconds = self._latest - self._began
        return ErrorRates(
            **_figures(self.tally, ErrorRates), seconds=seconds, mbit_per_second=self._speed()
        )


@dataclass(frozen=True)
class SectionErrors:
    frames: int
    frame_errors: int  # frames with any section wrong
    sections: int
    section_errors: int
    section_error_rate: float
    section_error_interval: tuple[float, float]

    def __str__(self) -> str:
        rate = describe_rate(self.section_error_rate, self.section_error_interval)
        return f"{self.section_errors} of {self.sections} sections wrong: {rate}"


class SectionSink(Meter):
    """Compare section symbols with those sent: the inner code's errors, before the outer code."""

    final: ClassVar[bool] = False

    def process(self, received: Symbols, reference: Symbols) -> None:
        self._count(reference, (received.values != reference.values).sum(axis=1))

    def lose(self, sent: Frames) -> None:
        self._count(sent, np.full(len(sent), sent.values.shape[1]))

    def _count(self, sent: Frames, errors: Ints) -> None:
        self.add(
            sent,
            frame_errors=errors > 0,
            sections=sent.values.shape[1],
            section_errors=errors,
            section_error_squares=errors**2,
        )

    def result(self) -> SectionErrors:
        return SectionErrors(**_figures(self.tally, SectionErrors))


@dataclass(frozen=True)
class Progress:
    success_rate: list[float]  # after each step, averaged over frames
    noise: list[float]  # the noise plus interference that each step assumed

    def __str__(self) -> str:
        rates = [f"{rate:.3f}" for rate in self.success_rate]
        while len(rates) > 1 and rates[-2] == rates[-1]:
            rates.pop()
        return "success rate by step: " + " ".join(rates)


class TraceSink(Block):
    """Average the trace of a decoder that has `trace: true`."""

    def __enter__(self) -> Self:
        self._sums, self._frames = np.zeros((2, TRACE_STEPS)), 0
        return self

    def process(self, symbols: Symbols) -> None:
        for trace in symbols.traced():
            self._sums += trace["success"], trace["noise"]
            self._frames += 1

    def result(self) -> Progress:
        return Progress(*(self._sums / max(1, self._frames)).tolist())


@dataclass(frozen=True)
class Verdicts:
    passed: int
    failed: int

    def __str__(self) -> str:
        return f"{self.passed} frames passed, {self.failed} failed"


class CrcSink(Block):
    """Count the frames that pass their CRC, where what was sent is not at hand.

    A frame that passes twice in a row, as from two channels of a recording, counts once.
    """

    def __enter__(self) -> Self:
        self._passed = self._failed = 0
        self._latest = np.zeros(0, np.int64)
        return self

    def process(self, payloads: Payloads) -> None:
        good = payloads.numbers[payloads.ok]
        self._passed += int((~np.isin(good, self._latest)).sum())
        self._failed += len(payloads) - len(good)
        self._latest = np.concatenate([self._latest, good])[-16:]

    def result(self) -> Verdicts:
        return Verdicts(self._passed, self._failed)
