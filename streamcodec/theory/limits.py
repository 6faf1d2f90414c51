"""The Gaussian channel's capacity, and the ways to state how noisy it is."""

import math
from functools import cache
from statistics import NormalDist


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


def _dispersion(snr: float) -> float:
    return snr * (snr + 2) / (2 * (snr + 1) ** 2) / math.log(2) ** 2


def finite_length_rate(snr: float, samples: int, frame_error_rate: float) -> float:
    """The normal approximation to the best rate of any code: C − √(V/n) Q⁻¹(ε) + log2(n) / 2n."""
    backoff = math.sqrt(_dispersion(snr) / samples) * NormalDist().inv_cdf(frame_error_rate)
    return capacity(snr) + backoff + math.log2(samples) / (2 * samples)


def finite_length_error_rate(snr: float, samples: int, rate: float) -> float:
    """The same approximation, solved for the least frame error rate."""
    spare = capacity(snr) - rate + math.log2(samples) / (2 * samples)
    return math.erfc(spare / math.sqrt(2 * _dispersion(snr) / samples)) / 2


def total_rate(inner_rate: float, outer_share: float) -> float:
    """(1 − δ) R: what is left when the outer code takes the share δ of the sections."""
    return (1 - outer_share) * inner_rate


def pam_bit_error_rate(ebn0_db: float, bits: int) -> float:
    """Exactly, for uncoded Gray-labelled PAM with `bits` a sample.

    >>> round(pam_bit_error_rate(0, 1), 4)
    0.0786
    """
    count = 2**bits
    half_step = math.sqrt(3 * snr_from_ebn0(ebn0_db, bits) / (count**2 - 1))
    tails = (math.erfc((2 * k + 1) * half_step / math.sqrt(2)) for k in range(count - 1))
    wrong = math.fsum(f * tail for f, tail in zip(_bit_flips(count), tails, strict=True))
    return float(wrong / (count * bits))


def uncoded_ebn0(rate: float, payload_bits: int, frame_error_rate: float) -> float:
    """The Eb/N0 in dB at which uncoded PAM of at least this rate loses that share of the frames.

    >>> round(uncoded_ebn0(1, 1, 1e-5), 1)
    9.6
    """
    from scipy.optimize import brentq

    allowed = -math.expm1(math.log1p(-frame_error_rate) / payload_bits)
    bits = math.ceil(rate)
    return float(brentq(lambda ebn0: pam_bit_error_rate(ebn0, bits) - allowed, -20, 100))


@cache
def _bit_flips(count: int) -> list[int]:
    """At each boundary above a level: the bits that turn wrong, less those that turn right."""
    gray = [level ^ level >> 1 for level in range(count)]

    def wrong(distance: int) -> list[int]:
        return [(a ^ b).bit_count() for a, b in zip(gray, gray[distance:], strict=False)]

    return [sum(wrong(k)) - sum(wrong(k - 1)[:-1]) for k in range(1, count)]
