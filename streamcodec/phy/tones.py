"""Taking whistles out of a spectrum."""

from .waveform import Complexes

_LEAST_SHARE = 0.1  # of the band's power in one bin, which no burst and no room comes near
_SKIRT = 30  # times the mean power, which a bin of the signal all but never reaches
_PASSES = 4  # each lowers the mean, and so uncovers more of the skirts and any weaker tones


def notch_tones(band: Complexes) -> None:
    """In place. A loud tone would hide the chirp, and leak into every carrier. A spectrum with none
    is left exactly as it is."""
    power = abs(band) ** 2
    if power.max() > _LEAST_SHARE * power.sum():
        for _ in range(_PASSES):
            power[power > _SKIRT * power.mean()] = 0
        band[power == 0] = 0
