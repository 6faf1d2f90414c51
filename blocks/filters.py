"""Blocks that remember earlier samples: filter, resampler, delay and automatic gain."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Annotated, Any, Self

import numpy as np
from pydantic import AfterValidator

from streamcodec.codes.streams import Signal
from streamcodec.dsp.fir import Fir, design_taps
from streamcodec.dsp.rates import RateChanger
from streamcodec.dsp.samples import Wave, one_channel
from streamcodec.kernels.filters import follow_level
from streamcodec.runtime import Block
from streamcodec.support.errors import InputError
from streamcodec.support.settings import SettingError, setting

MOST_TAPS = 2**16
MOST_RATIO = 10_000
_BATCH = 2**16


def _checked_taps(given: Any) -> Any:
    if isinstance(given, int) and 1 <= given <= MOST_TAPS:
        return given
    try:
        taps = np.array(given, np.complex64)
    except (TypeError, ValueError):
        taps = np.zeros(0, np.complex64)
    if taps.ndim != 1 or not 1 <= len(taps) <= MOST_TAPS or not np.isfinite(taps).all():
        raise ValueError(f"give a list of 1 to {MOST_TAPS} finite numbers, or how many to design")
    return taps if taps.imag.any() else taps.real.copy()


class FirFilter(Block):
    """Filter with given taps, or with ones designed to pass a band.

    `high` alone makes a low-pass filter, `low` alone a high-pass and both a band-pass, each with a
    Hamming window. They are in Hz, or in cycles a sample if the signal has no rate. A negative
    `low` makes complex taps, which pass that band and not its mirror image. The output is as long
    as the input, and a designed filter delays it by half its length.
    """

    pipelined = True
    taps: Annotated[Any, AfterValidator(_checked_taps)] = setting(
        101, about="a list of real or complex numbers, or how many to design"
    )
    low: float | None = setting(None, about="where the band begins")
    high: float | None = setting(None, about="where the band ends")
    decimation: int = setting(1, about="keep one sample in this many", ge=1, le=2**20, fixed=True)

    def __post_init__(self) -> None:
        low, high = self.low, self.high
        if isinstance(self.taps, int) == (low is None and high is None):
            raise SettingError("give either a list of taps, or a band with `low`, `high` or both")
        if low == 0 or (high if high is not None else np.inf) <= (low or 0):
            raise SettingError(
                "the band needs `low` below `high`. For a low-pass, leave `low` out."
            )
        if high is None and low is not None and (low < 0 or self.taps % 2 == 0):
            raise SettingError(
                "a high-pass filter needs a positive `low`, and an odd number of taps"
            )

    def __enter__(self) -> Self:
        self._fir = Fir()
        self._taps: Wave | None = None
        self._rate: float | None = None
        return self

    def check_settings(self, wanted: Self) -> None:
        if self._rate:
            wanted._taps_at(self._rate)

    def settings_changed(self, names: Collection[str]) -> None:
        self._taps = None

    def _taps_at(self, rate: float) -> Wave:
        designed = isinstance(self.taps, int)
        return design_taps(self.taps, self.low, self.high, rate) if designed else self.taps

    def process(self, signal: Signal) -> Signal:
        self._rate, step = signal.sample_rate or 1, self.decimation
        if self._taps is None:
            self._taps = self._taps_at(self._rate)
        values = self._fir.filter(self._taps, one_channel(signal.values))
        kept = np.ascontiguousarray(values[-signal.start % step :: step])
        result = signal.with_values(kept, down=step)
        if not signal.skipped:
            return result
        # The gap takes just the kept samples that lay in it.
        first, end = (-(-index // step) for index in (signal.start - signal.skipped, signal.start))
        return replace(result, skipped=end - first)


class Resampler(Block):
    """Change the sample rate, by any ratio, without aliasing and without delay."""

    sample_rate: float | None = setting(None, about="the new one", gt=0, fixed=True, one_of="rate")
    ratio: float | None = setting(
        None,
        about="or the new rate over the old",
        ge=1 / MOST_RATIO,
        le=MOST_RATIO,
        fixed=True,
        one_of="rate",
    )

    def __enter__(self) -> Self:
        self._changer: RateChanger | None = None
        self._latest: Signal | None = None
        return self

    def process(self, signal: Signal) -> Iterator[Signal]:
        if self.sample_rate and not signal.sample_rate:
            raise InputError("the signal has no sample rate. Give its source one, or use `ratio`.")
        old = signal.sample_rate or 1
        new = self.sample_rate or old * (self.ratio or 1)
        if not 1 / MOST_RATIO <= new / old <= MOST_RATIO:
            raise InputError(
                f"{old:g} and {new:g} samples a second are over {MOST_RATIO} times apart"
            )
        self._changer = self._changer or RateChanger(new)
        like = signal.with_values(np.zeros(0), up=new, down=old)
        self._latest = replace(like, sample_rate=signal.sample_rate and new, skipped=0)
        step = max(1, int(_BATCH * old / new))
        for first in range(0, len(signal), step):
            values = self._changer.convert(signal.values[first : first + step], old)
            yield replace(self._latest, values=values, skipped=0 if first else like.skipped)

    def flush(self) -> Signal | None:
        if self._changer is None or self._latest is None:
            return None
        return replace(self._latest, values=self._changer.finish())


class Delay(Block):
    """Put zeros before a signal. If the delay changes, zeros are put in or samples left out."""

    samples: int = setting(about="the delay", ge=0, lt=2**40)

    def __enter__(self) -> Self:
        self._delayed = 0
        return self

    def process(self, signal: Signal) -> Iterator[Signal]:
        while (missing := min(self.samples - self._delayed, _BATCH)) > 0:
            self._delayed += missing
            zeros = np.zeros((missing, *signal.values.shape[1:]), signal.values.dtype)
            yield replace(signal, values=zeros, skipped=0)
        surplus = min(self._delayed - self.samples, len(signal))
        self._delayed -= surplus
        yield signal[surplus:] if surplus else signal


class Agc(Block):
    """Automatic gain control: bring the mean magnitude to a reference.

    After each sample, the gain moves by rate × (reference − |output|), as in GNU Radio's AGC block.
    An input of magnitude m settles in about 1 / (rate × m) samples.
    """

    reference: float = setting(1.0, about="the magnitude to reach", gt=0, le=1e15)
    rate: float = setting(1e-4, about="how fast the gain moves", ge=0, le=1)
    gain: float = setting(1.0, about="at the start", ge=0, le=1e15, fixed=True)
    most_gain: float = setting(65536.0, about="the limit, as in silence", gt=0, le=1e15)

    def __enter__(self) -> Self:
        self._gain = self.gain
        return self

    def process(self, signal: Signal) -> Signal:
        wave, gains = one_channel(signal.values), np.empty(len(signal), np.float32)
        limits = self.reference, self.rate, self.most_gain
        self._gain = follow_level(abs(wave), self._gain, *limits, gains)
        return signal.with_values(gains * wave)
