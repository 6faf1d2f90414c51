"""An audio channel for the modem's benchmarks. It shares no code with the modem's own simulator."""

from dataclasses import dataclass

import numpy as np
import soundfile
from scipy import fft, ndimage, signal

RATE = 48_000
SOUND_METRES_PER_SECOND = 343
SWAY_HZ = 0.5
# At four times the rate, a quintic spline's error is 100 dB down, even at 20 kHz.
OVERSAMPLING = 4


def resample(sound, rate, new_rate):
    """Through one transform of whole seconds, with silence to keep the two ends apart."""
    seconds = fft.next_fast_len(len(sound) // rate + 2)
    padded = np.pad(sound, (0, seconds * rate - len(sound)))
    return signal.resample(padded, seconds * new_rate)[: len(sound) * new_rate // rate]


def read(path):
    sound, rate = soundfile.read(path, always_2d=True)
    return resample(sound[:, 0], rate, RATE)


def simulated_room(rt60, direct_db, seed):
    """An impulse response: the direct sound, this far above echoes that fall by 60 dB in `rt60`."""
    decay = np.logspace(0, -3.6, round(1.2 * rt60 * RATE))
    echoes = np.random.default_rng(seed).standard_normal(len(decay)) * decay
    return np.append(10 ** (direct_db / 20), echoes / np.linalg.norm(echoes))


def on_air(sound):
    """The part between the silences at the two ends."""
    loud = np.flatnonzero(abs(sound) > 0.01 * abs(sound).max())
    return sound[loud[0] : loud[-1] + 1]


@dataclass(frozen=True)
class Channel:
    """What happens to the sound, in this order."""

    seed: int
    clip_db: float | None = None  # above the sound's mean power
    response: np.ndarray | None = None
    band_hz: tuple[float, float] | None = None
    ppm: float = 0  # how much faster the receiver's clock runs
    sway_metres: float = 0
    snr_db: float = np.inf  # the power before the band limit, over the noise in all 24 kHz
    dropout: str | None = None  # "zero", "cut" or "insert"
    dropout_seconds: float = 0.05
    peak: float = 0.5

    def apply(self, sound):
        rng, duration = np.random.default_rng(self.seed), len(on_air(sound))
        if self.clip_db is not None:
            limit = np.sqrt(sound @ sound / duration) * 10 ** (self.clip_db / 20)
            sound = sound.clip(-limit, limit)
        if self.response is not None:
            sound = signal.oaconvolve(sound, self.response)
        noise_level = np.sqrt(sound @ sound / duration) * 10 ** (-self.snr_db / 20)
        if self.band_hz:
            taps = signal.firwin(2001, self.band_hz, pass_zero=False, fs=RATE)
            sound = signal.oaconvolve(sound, taps)
        lead = rng.integers(RATE // 4, RATE)
        sound = self._sampled(np.pad(sound, (lead, RATE // 2)))
        sound += noise_level * rng.standard_normal(len(sound))
        if self.dropout:
            start, length = lead + rng.integers(duration), round(self.dropout_seconds * RATE)
            silence = np.zeros(0 if self.dropout == "cut" else length)
            resume = start if self.dropout == "insert" else start + length
            sound = np.concatenate([sound[:start], silence, sound[resume:]])
        return sound * self.peak / abs(sound).max()

    def _sampled(self, sound):
        seconds = np.arange(len(sound)) / RATE / (1 + self.ppm * 1e-6)
        sway = self.sway_metres * np.sin(2 * np.pi * SWAY_HZ * seconds)
        places = (seconds + sway / SOUND_METRES_PER_SECOND) * RATE * OVERSAMPLING
        fine = resample(sound, RATE, RATE * OVERSAMPLING)
        return ndimage.map_coordinates(fine, [places], order=5)
