"""95% confidence intervals for measured error rates."""

import math

_Z = 1.959963984540054


def proportion_interval(errors: float, trials: float) -> tuple[float, float]:
    """Wilson's interval for independent trials."""
    if not trials:
        return 0.0, 1.0
    centre = errors + _Z**2 / 2
    reach = _Z * math.sqrt(max(0.0, errors * (1 - errors / trials)) + _Z**2 / 4)
    low, high = (centre - reach) / (trials + _Z**2), (centre + reach) / (trials + _Z**2)
    return low if errors else 0.0, high if errors < trials else 1.0


def bursty_interval(errors: int, squares: int, units: int, frames: int) -> tuple[float, float]:
    """The interval for errors that cluster in frames, such as bit errors.

    `squares` is the sum over frames of each frame's errors squared. The interval is Wilson's, for
    as many independent trials as would give the variance seen between frames.
    """
    if not units:
        return 0.0, 1.0
    rate, spread = errors / units, squares - errors**2 / frames
    trials = float(frames)
    if spread > 0 and frames > 1:
        variance = spread * frames / (frames - 1) / units**2
        trials = min(units, rate * (1 - rate) / variance)
    return proportion_interval(rate * trials, trials)
