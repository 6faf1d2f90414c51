"""The picture of a link that a burst has measured."""

from pathlib import Path

import numpy as np

from ..dsp.smoothing import running_mean
from ..phy.measurement import Measurement
from .canvas import picture


def draw_link(link: Measurement, path: Path) -> None:
    kilohertz, reach = link.waveform.hertz / 1000, len(link.gain) // 200
    curves = {"response, dB": link.gain / link.gain.mean(), "SNR, dB": link.gain / link.noise}
    with picture(path, 2, size=(7, 5), sharex=True) as panels:
        for axes, (label, ratio) in zip(panels, curves.items(), strict=True):
            each, mean = (10 * np.log10(r + 1e-12) for r in (ratio, running_mean(ratio, reach)))
            axes.plot(kilohertz, each, color="0.8", linewidth=0.5, label="each carrier")
            axes.plot(kilohertz, mean, label="smoothed")
            axes.set(ylabel=label, ylim=(mean.min() - 15, mean.max() + 10))
        panels[0].set_title(f"SNR {link.snr_db:.1f} dB, echoes for {link.echo_seconds:.3f} s")
        panels[1].set_xlabel("kHz")
        panels[1].legend(loc="lower left")
