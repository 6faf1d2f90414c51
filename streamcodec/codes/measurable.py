"""What a sweep asks of blocks. Your own join in by subclassing these."""

from dataclasses import fields, replace
from typing import Any, ClassVar, NamedTuple, Self, TypeVar, cast

import numpy as np

from .. import theory
from ..dsp.power import MeanPower
from ..runtime import Block
from ..runtime.items import Frames
from ..runtime.seeded import Seeded
from ..support import splitmix
from ..support.arrays import Ints
from ..support.errors import InputError
from ..support.settings import setting
from ..theory.tally import Tally
from .signal import Signal
from .streams import Samples

Waveform = TypeVar("Waveform", Samples, Signal)


class FrameSource(Block):
    """A source that can make any stretch of its frames alone."""

    frames: int | None = setting(
        None, about="how many; endless if not given", ge=0, lt=2**62, fixed=True
    )
    first_frame: int = setting(0, about="the first frame's number", ge=0, lt=2**62, fixed=True)

    def batch_frames(self) -> int:
        """How many frames are worth a job of their own."""
        return 16

    def design_ebn0_db(self) -> float:
        """Where to begin the search for a frame error rate."""
        return 0.0

    def information_bits(self) -> int | None:
        """In a frame, if the blocks that follow may not know."""
        return None


class Level(NamedTuple):
    snr: float
    rate: float  # information bits per real sample
    frame_samples: int


class Channel(Seeded):
    """A random impairment of frames, or of a signal."""

    def __enter__(self) -> Self:
        self._mean_power = MeanPower()
        return self

    def power(self, stream: Samples | Signal) -> Any:
        """As declared, or else each sample's mean so far. Ask once for each batch."""
        return self._mean_power.follow(stream.values) if stream.power is None else stream.power

    def key_along(self, signal: Signal) -> np.uint64:
        """Each piece of a sweep counts its samples from 0, and must still get draws of its own."""
        first_frame = signal.framing.first_frame if signal.framing else 0
        return np.uint64(splitmix.key(f"signal {first_frame}", int(self.key)))


class NoiseChannel(Channel):
    """A block whose noise has a level, which a sweep may set and then reports."""

    ebn0_db: float | None = setting(
        None, about="Eb/N0 for each payload bit", ge=-100, le=300, one_of="level"
    )
    snr_db: float | None = setting(
        None, about="signal over noise power", ge=-100, le=300, one_of="level"
    )
    snr: float | None = setting(
        None, about="the same as a plain ratio", ge=1e-10, le=1e30, one_of="level"
    )
    gap_db: float | None = setting(
        None, about="above the Shannon limit", ge=-100, le=200, one_of="level"
    )

    latest_level = cast(Level | None, None)
    _measured = cast(dict[str, Any] | None, None)

    def calibrate(self, measured: dict[str, Any]) -> None:
        """Take these fields of the input, such as its power, over what it declares."""
        self._measured = measured

    def calibrated(self, samples: Waveform) -> Waveform:
        return replace(samples, **self._measured) if self._measured else samples

    def noise_variance(self, samples: Waveform) -> Any:
        """What gives these samples the level: one number, or one for each row of their values.

        For a complex signal, it is that of both parts together.
        """
        samples = self.calibrated(samples)
        if isinstance(samples, Samples):
            rate, width = samples.rate, samples.values.shape[1]
        elif samples.framing and samples.bits_per_sample:
            rate = samples.bits_per_sample / (1 + np.iscomplexobj(samples.values))
            width = round(samples.framing.information_bits / rate)
        elif self.ebn0_db is None and self.gap_db is None:
            return self.power(samples) / self.snr_at(0)
        else:
            raise InputError(
                "Eb/N0 and the gap have no meaning for this signal, as no deframer has said how "
                "many bits it carries. Give the level as snr_db."
            )
        self.latest_level = Level(self.snr_at(rate), rate, width)
        return self.power(samples) / self.latest_level.snr

    def snr_at(self, rate: float) -> float:
        if self.ebn0_db is not None:
            return theory.snr_from_ebn0(self.ebn0_db, rate)
        if self.gap_db is not None:
            return theory.snr_from_gap(self.gap_db, rate)
        return self.snr or theory.from_db(self.snr_db or 0)


class Meter(Block):
    """A sink that compares what was `received` with the `reference`, and counts for each frame."""

    final: ClassVar[bool] = True  # whether a frame is lost is for it to say, and no other meter

    _batches = cast(list[tuple[Ints, dict[str, Any]]] | None, None)

    def __enter__(self) -> Self:
        self.tally = Tally()
        return self

    def unmatched(self, port: str, frames: Frames) -> None:
        if port == "reference":
            self.lose(frames)
        else:
            super().unmatched(port, frames)

    def lose(self, sent: Frames) -> None:
        """Count frames that never arrived."""
        self.add(sent, frame_errors=1)

    def add(self, sent: Frames, **counts: Any) -> None:
        """`counts` are fields of Tally: one number for all these frames, or one for each."""
        counts["frames"] = 1
        self.tally += Tally(
            **{k: int(np.sum(v)) if np.ndim(v) else v * len(sent) for k, v in counts.items()}
        )
        if self._batches is not None:
            self._batches.append((sent.numbers, counts))

    def keep_each_frame(self) -> None:
        self._batches = []

    def write_counts(self, table: Ints, first_frame: int) -> None:
        """Into a row for each frame, with a column for each field of Tally."""
        for numbers, counts in self._batches or ():
            for index, column in enumerate(fields(Tally)):
                if column.name in counts:
                    table[numbers - first_frame, index] = counts[column.name]
