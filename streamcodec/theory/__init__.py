"""What theory predicts. Rates are in bits per real sample, and snr is P / σ², not in dB."""

from .limits import (
    capacity,
    ebn0_from_snr,
    finite_length_error_rate,
    finite_length_rate,
    from_db,
    gap_db,
    pam_bit_error_rate,
    snr_from_ebn0,
    snr_from_gap,
    to_db,
    total_rate,
    uncoded_ebn0,
)
from .section import expected_weight, section_error_probability
from .update import UpdateFunction, integral_update, update_lower_bound

__all__ = [
    "UpdateFunction",
    "capacity",
    "ebn0_from_snr",
    "expected_weight",
    "finite_length_error_rate",
    "finite_length_rate",
    "from_db",
    "gap_db",
    "integral_update",
    "pam_bit_error_rate",
    "section_error_probability",
    "snr_from_ebn0",
    "snr_from_gap",
    "to_db",
    "total_rate",
    "uncoded_ebn0",
    "update_lower_bound",
]
