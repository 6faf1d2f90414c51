"""Sinks that draw a picture when the graph ends, or is stopped."""

from pathlib import Path
from typing import Any, Self

import numpy as np

from streamcodec.codes.streams import Samples, Signal, Symbols
from streamcodec.dsp.spectra import Spectrogram
from streamcodec.runtime import Block
from streamcodec.support.settings import setting
from streamcodec.views.canvas import check_picture_path, picture

from .file_bases import claim

_MOST_COLUMNS = 600


class Plot(Block):
    path: Path = setting(about="a .png, .svg or .pdf file")

    def __enter__(self) -> Self:
        check_picture_path(self.path)
        claim(self, True, self.path)
        return self

    def __exit__(self, *failure: Any) -> None:
        if not any(failure):
            with picture(self.path) as axes:
                self._draw(axes)

    def _draw(self, axes: Any) -> None:
        raise NotImplementedError


class SpectralPlot(Plot):
    size: int = setting(1024, about="samples in each transform", ge=16, le=2**15, fixed=True)

    def __enter__(self) -> Self:
        self._spectra = Spectrogram(self.size)
        self._rate: float | None = None
        return super().__enter__()

    def _take(self, signal: Samples | Signal) -> None:
        if isinstance(signal, Signal):
            self._rate = signal.sample_rate
            self._spectra.add(signal.values.reshape(len(signal), -1)[:, 0])
        else:
            self._spectra.add(signal.values.ravel())

    def _frequency_axis(self, axes: Any) -> float:
        axes.set_xlabel("Hz" if self._rate else "cycles a sample")
        return (self._rate or 1) / 2


class SpectrumSink(SpectralPlot):
    """Draw the mean power spectrum."""

    def process(self, signal: Samples | Signal) -> None:
        self._take(signal)

    def _draw(self, axes: Any) -> None:
        power = self._spectra.mean_db()
        axes.plot(np.linspace(0, self._frequency_axis(axes), len(power)), power, linewidth=1)
        axes.set(
            ylabel="power density, dB", ylim=(min(power.min(), power.max() - 30), power.max() + 5)
        )


class WaterfallSink(SpectralPlot):
    """Draw the power spectrum over time."""

    def process(self, signal: Samples | Signal) -> None:
        self._take(signal)

    def _draw(self, axes: Any) -> None:
        rows, length = self._spectra.rows_db(), max(1, self._spectra.transforms) * self.size
        extent = 0, self._frequency_axis(axes), length / (self._rate or 1), 0
        image = axes.imshow(
            rows, aspect="auto", extent=extent, vmin=max(rows.min(), rows.max() - 70)
        )
        axes.set_ylabel("seconds" if self._rate else "samples")
        axes.grid(False)
        axes.figure.colorbar(image, label="power density, dB")


class WaveSink(Plot):
    """Draw how the decoder's certainty spreads over the first frame. It needs `trace: true`."""

    def __enter__(self) -> Self:
        self._weights: Any = None
        return super().__enter__()

    def process(self, symbols: Symbols) -> None:
        if self._weights is None:
            self._weights = symbols.traced()[0]["weights"].copy()

    def _draw(self, axes: Any) -> None:
        weights = np.zeros((1, 1)) if self._weights is None else self._weights
        steps = 1 + int((weights != weights[-1]).any(axis=1).sum())
        parts = np.array_split(
            weights[:steps], min(_MOST_COLUMNS, max(1, weights.shape[1] // 16)), axis=1
        )
        means = np.column_stack([part.mean(axis=1) for part in parts])
        extent = 0, weights.shape[1], steps + 0.5, 0.5
        image = axes.imshow(
            means, aspect="auto", extent=extent, vmin=0, vmax=1, interpolation="nearest"
        )
        axes.set(xlabel="section", ylabel="step")
        axes.grid(False)
        axes.figure.colorbar(image, label="weight")
