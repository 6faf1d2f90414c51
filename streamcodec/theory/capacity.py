"""The Gaussian channel's capacity, and the ways to state how noisy it is."""

import math


def to_db(ratio: float) -> float:
    return 10 * math.log10(ratio)


def from_db(decibels: float) -> float:
    return float(10 ** (decibels / 10))


def capacity(snr: float) -> float:
    """C = ½ log2(1 + snr).

    >>> capacity(15)
    2.0
    """
    return math.log2(1 + snr) / 2


def snr_from_ebn0(ebn0_db: float, rate: float) -> float:
    """snr = 2 R Eb/N0."""
    return 2 * rate * from_db(ebn0_db)


def ebn0_from_snr(snr: float, rate: float) -> float:
    """Eb/N0 in dB."""
    return to_db(snr / (2 * rate))


def snr_from_gap(gap: float, rate: float) -> float:
    """The snr that lies `gap` dB above the Shannon limit, 4**R − 1."""
    return math.expm1(rate * math.log(4)) * from_db(gap)


def gap_db(snr: float, rate: float) -> float:
    """How far `snr` lies above the Shannon limit for this rate."""
    return to_db(snr / snr_from_gap(0, rate))
