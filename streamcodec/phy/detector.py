"""Finding a waveform's chirps in a stream."""

import numpy as np
from scipy import fft

from ..dsp.smoothing import running_mean, window_sums
from ..support.arrays import Floats
from .tones import notch_tones
from .waveform import SAMPLE_RATE, Waveform

_DEVIATIONS, _LEAST_EXCESS = 8, 0.04  # above noise's own share, to keep false alarms rare
_ONSET = 0.4  # of the strongest echo: a weaker one ahead of it does not move the timing


class Detector:
    """Looks for stretches whose energy, inside the band, is largely echoes of the chirp. Being a
    share, that depends on neither gain nor polarity."""

    def __init__(self, waveform: Waveform) -> None:
        self.waveform = waveform
        size = waveform.size
        self.span = max(4 * size, 2**15)
        # Half a symbol on either side shows whether a peak is the highest of its neighbours.
        self.margin = size // 2
        self.step = self.span - size - waveform.spread - 2 * self.margin
        scale = self.span // size
        self._band = slice(waveform.carriers[0] * scale, waveform.carriers[-1] * scale)
        width = self._band.stop - self._band.start
        self._points = fft.next_fast_len(width)
        spectrum = np.zeros(size // 2 + 1, complex)
        spectrum[waveform.carriers] = waveform.chirp
        matched = np.conj(fft.rfft(fft.irfft(spectrum), self.span)[self._band])
        self._matched = (matched / np.sqrt(np.mean(abs(matched) ** 2))).astype(np.complex64)
        chance = waveform.spread / size
        terms = 2 * waveform.spread * (waveform.high_hz - waveform.low_hz) / SAMPLE_RATE
        self._threshold = chance * (1 + _DEVIATIONS * np.sqrt(2 / terms)) + _LEAST_EXCESS

    def find(self, stretch: Floats) -> list[int]:
        """Where chirps' cores begin, among `step` places after `margin` in `span` samples."""
        band = fft.rfft(stretch)[self._band]
        notch_tones(band)
        power, echoes = (abs(fft.ifft(b, self._points)) ** 2 for b in (band, band * self._matched))
        scale = self._points / self.span
        counts = self.waveform.size, self.waveform.spread, self.margin, self.step
        size, spread, margin, step = (max(1, round(count * scale)) for count in counts)
        energy = window_sums(power, size + spread)
        # The floor keeps the FFT's rounding errors from standing out in digital silence.
        share = window_sums(echoes, spread)[: len(energy)] / (energy + 1e-4 * energy.max() + 1e-30)
        found = []
        while share[peak := int(share.argmax())] > self._threshold:
            first = max(0, peak - spread)
            profile = running_mean(echoes[first : peak + spread], spread // 32)
            onset = first + int(np.argmax(profile > _ONSET * profile.max()))
            if margin - 2 <= peak < margin + step + 2:
                found.append(round(onset / scale))
            share[max(0, peak - margin) : peak + margin] = 0
        return sorted(found)
