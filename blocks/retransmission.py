"""Stop-and-wait retransmission (ARQ), as a loop of two blocks around any link."""

from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from streamcodec.codes.streams import Payloads
from streamcodec.runtime import Block, receives
from streamcodec.runtime.clock import Timer
from streamcodec.runtime.items import Frames
from streamcodec.support.arrays import Bools
from streamcodec.support.errors import InputError
from streamcodec.support.settings import setting

# Attempt a at frame n is sent as frame n * MOST_ATTEMPTS + a, so that each meets fresh noise.
MOST_ATTEMPTS = 256


@dataclass(frozen=True, kw_only=True)
class Acks(Frames):
    """The receiver's answer to each frame that it got."""

    values: Bools  # whether the frame passed its check


@dataclass(frozen=True)
class Attempts:
    acknowledged: int
    given_up: int
    transmissions: int
    throughput: float  # frames acknowledged for each transmission

    def __str__(self) -> str:
        return (
            f"{self.acknowledged} frames in {self.transmissions} transmissions, "
            f"{self.given_up} given up, throughput {self.throughput:.3f}"
        )


class ArqSender(Block):
    """Send one frame at a time, and again until arq_receiver acknowledges it."""

    attempts: int = setting(64, about="before a frame is given up", ge=1, le=MOST_ATTEMPTS)
    timeout: float = setting(1.0, about="seconds without an answer before it sends again", gt=0)

    declares_power: ClassVar[bool] = True

    def __enter__(self) -> Self:
        self._waiting: Payloads | None = None  # its first frame is under way
        self._timer: Timer | None = None
        self._attempt = self._acknowledged = self._given_up = self._transmissions = 0
        return self

    def ready_for_input(self) -> bool:
        return not self._waiting

    def process(self, payloads: Payloads) -> Payloads | None:
        if payloads.numbers[-1] >= 2**63 // MOST_ATTEMPTS:
            raise InputError(f"frame numbers must stay below {2**63 // MOST_ATTEMPTS}")
        self._waiting = payloads
        return self._transmit()

    @receives("acks")
    def answer(self, acks: Acks) -> Payloads | None:
        if not self._waiting:
            return None
        frames, attempts = np.divmod(acks.numbers, MOST_ATTEMPTS)
        current = frames == self._waiting.numbers[0]
        if acks.values[current].any():
            self._acknowledged += 1
            return self._go_on()
        # An earlier attempt's refusal has been answered already, by its timeout.
        return self._retry() if self._attempt in attempts[current] else None

    def _retry(self) -> Payloads | None:
        self._attempt += 1
        if self._attempt < self.attempts:
            return self._transmit()
        self._given_up += 1
        return self._go_on()

    def _go_on(self) -> Payloads | None:
        self._waiting, self._attempt = self._waiting and self._waiting[1:], 0
        return self._transmit()

    def _transmit(self) -> Payloads | None:
        if self._timer:
            self._timer.cancel()
        if not self._waiting:
            return None
        frame, self._timer = self._waiting[:1], self.place.after(self.timeout, self._retry)
        self._transmissions += 1
        return replace(frame, numbers=frame.numbers * MOST_ATTEMPTS + self._attempt)

    def result(self) -> Attempts:
        throughput = self._acknowledged / max(1, self._transmissions)
        return Attempts(self._acknowledged, self._given_up, self._transmissions, throughput)


class Received(NamedTuple):
    payloads: Payloads
    acks: Acks


class ArqReceiver(Block):
    """Answer every frame from arq_sender, and pass on each good one once, with its own number."""

    def __enter__(self) -> Self:
        self._latest = -1
        return self

    def process(self, payloads: Payloads) -> Received:
        good = payloads[payloads.ok]
        numbers, rows = np.unique(good.numbers // MOST_ATTEMPTS, return_index=True)
        new = numbers > self._latest
        self._latest = numbers.max(initial=self._latest)
        return Received(
            replace(good[rows[new]], numbers=numbers[new]), payloads.into(Acks, values=payloads.ok)
        )
