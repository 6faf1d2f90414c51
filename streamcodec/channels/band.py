"""A band limit."""

from ..support.arrays import Doubles

_SECONDS, _KAISER_BETA = 0.05, 8  # for edges about 100 Hz wide, and 80 dB beyond them


def band_limited(response: Doubles, low_hz: float, high_hz: float, rate: float) -> Doubles:
    """The response, followed by a linear-phase filter."""
    from scipy import signal  # slow to import

    count, window = round(_SECONDS * rate) | 1, ("kaiser", _KAISER_BETA)
    taps = signal.unit_impulse(count, "mid")
    if edges := [hz for hz in (low_hz, high_hz) if 0 < hz < rate / 2]:
        taps = signal.firwin(
            count, edges, window=window, pass_zero=not low_hz, scale=False, fs=rate
        )
    limited: Doubles = signal.fftconvolve(response, taps)
    return limited
