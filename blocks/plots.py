"""Sinks that draw a picture when the graph ends, or is stopped."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from streamcodec.codes.streams import Samples, Signal, Symbols
from streamcodec.dsp.spectra import Spectrogram
from streamcodec.runtime import Block
from streamcodec.support.settings import setting
from streamcodec.views.canvas import check_picture_path, picture, plain
from streamcodec.views.spectra import draw_spectrum, draw_waterfall
from streamcodec.views.wave import draw_wave

from .file_bases import claim


@dataclass(frozen=True)
class Drawn:
    path: str

    def __str__(self) -> str:
        return f"picture in {self.path}"


class Plot(Block):
    path: Path = setting(about="a .png, .svg or .pdf file")
    title: str | None = setting(None, about="to put above the picture", max_length=200)

    def __enter__(self) -> Self:
        check_picture_path(self.path)
        claim(self, True, self.path)
        return self

    def __exit__(self, *failure: Any) -> None:
        if not any(failure):
            with picture(self.path) as axes:
                self._draw(axes)
                axes.set_title(plain(self.title or ""))

    def result(self) -> Drawn:
        return Drawn(str(self.path))

    def _draw(self, axes: Any) -> None:
        raise NotImplementedError


class SpectralPlot(Plot):
    size: int = setting(1024, about="samples in each transform", ge=16, le=2**15, fixed=True)

    def __enter__(self) -> Self:
        self._spectra = Spectrogram(self.size)
        self._rate: float | None = None
        return super().__enter__()

    def process(self, signal: Samples | Signal) -> None:
        if isinstance(signal, Signal):
            self._rate = signal.sample_rate
            self._spectra.add(signal.values.reshape(len(signal), -1)[:, 0])
        else:
            self._spectra.add(signal.values.ravel())


class SpectrumSink(SpectralPlot):
    """Draw the mean power spectrum. White noise of power 1 lies at 0 dB."""

    def _draw(self, axes: Any) -> None:
        draw_spectrum(axes, self._spectra, self._rate)


class WaterfallSink(SpectralPlot):
    """Draw the power spectrum over time."""

    def _draw(self, axes: Any) -> None:
        draw_waterfall(axes, self._spectra, self._rate)


class WaveSink(Plot):
    """Draw how the decoder's certainty spreads over the first frame. It needs `trace: true`."""

    def __enter__(self) -> Self:
        self._weights: Any = None
        return super().__enter__()

    def process(self, symbols: Symbols) -> None:
        if self._weights is None:
            self._weights = symbols.traced()[0]["weights"].copy()

    def _draw(self, axes: Any) -> None:
        draw_wave(axes, np.zeros((1, 1)) if self._weights is None else self._weights)
