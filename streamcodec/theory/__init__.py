"""What theory predicts. Rates are in bits per real sample, and snr is P / σ², not in dB."""

from .capacity import capacity, ebn0_from_snr, from_db, gap_db, snr_from_ebn0, snr_from_gap, to_db

__all__ = [
    "capacity",
    "ebn0_from_snr",
    "from_db",
    "gap_db",
    "snr_from_ebn0",
    "snr_from_gap",
    "to_db",
]
