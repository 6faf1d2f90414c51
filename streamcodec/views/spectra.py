"""Pictures of a signal's spectrum."""

from typing import Any

import numpy as np

from ..dsp.spectra import Spectrogram
from ..support.extras import require

_DENSITY = "power density (dB)"
_LEAST_RANGE_DB, _MOST_RANGE_DB = 30, 100  # below that lies little but rounding
_DEEP_FADES = 10  # percent of a waterfall's cells, which would take up most of its colours


def draw_spectrum(axes: Any, spectra: Spectrogram, rate: float | None) -> None:
    power = spectra.mean_db()
    axes.plot(spectra.frequencies() * (rate or 1), power, linewidth=1)
    axes.set(ylabel=_DENSITY, ylim=(_floor(power, 0) - 3, power.max() + 5))
    _frequency_axis(axes, spectra, rate)


def draw_waterfall(axes: Any, spectra: Spectrogram, rate: float | None) -> None:
    rows, scale = spectra.rows_db(), rate or 1
    low, high = spectra.frequencies()[[0, -1]] * scale
    half_bin, length = scale / spectra.size / 2, max(1, spectra.transforms) * spectra.size
    extent = low - half_bin, high + half_bin, length / scale, 0
    image = axes.imshow(rows, aspect="auto", extent=extent, vmin=_floor(rows, _DEEP_FADES))
    axes.set_ylabel("time (s)" if rate else "time (samples)")
    axes.grid(False)
    axes.figure.colorbar(image, label=_DENSITY)
    _frequency_axis(axes, spectra, rate)


def _floor(power: Any, percentile: float) -> float:
    top = power.max()
    return float(np.percentile(power, percentile).clip(top - _MOST_RANGE_DB, top - _LEAST_RANGE_DB))


def _frequency_axis(axes: Any, spectra: Spectrogram, rate: float | None) -> None:
    edge = (rate or 1) / 2
    axes.set_xlim(-edge if spectra.is_complex else 0, edge)
    axes.set_xlabel("frequency" if rate else "frequency (cycles a sample)")
    if rate:
        axes.xaxis.set_major_formatter(require("matplotlib.ticker").EngFormatter("Hz"))
        axes.locator_params("x", nbins=7, steps=[1, 2, 5, 10])
