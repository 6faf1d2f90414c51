"""Reed-Solomon codes over GF(2**m), word for word the same as reedsolo's."""

from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ....kernels import galois
from ....support.arrays import Bools, Words, whole_number_rows
from ....support.errors import InputError

# For each m, the primitive polynomial that reedsolo picks.
PRIMITIVE_POLYNOMIALS = {
    2: 0x7, 3: 0xB, 4: 0x13, 5: 0x25, 6: 0x43, 7: 0x83, 8: 0x11D, 9: 0x22D, 10: 0x409,
    11: 0x805, 12: 0x1069, 13: 0x201B, 14: 0x402B, 15: 0x8003, 16: 0x1002D,
}  # fmt: skip


@cache
def field_tables(bits: int) -> tuple[Words, NDArray[np.int32]]:
    order = 2**bits - 1
    exp = np.zeros(4 * order + 1, np.uint16)
    galois.fill_powers(PRIMITIVE_POLYNOMIALS[bits], exp[:order])
    exp[order : 2 * order] = exp[:order]
    log = np.full(order + 1, 2 * order, np.int32)
    log[exp[:order]] = np.arange(order)
    return exp, log


def _multiples(rows: Words, bits: int) -> Words:
    """The rows times each value of each nibble, as `galois.Tables` holds them."""
    exp, log = field_tables(bits)
    nibbles = np.arange(16) << np.arange(0, 16, 4)[:, None] & 2**bits - 1
    runs = np.pad(rows, ((0, 0), (0, -rows.shape[1] % galois.RUN)))
    runs = runs.reshape(len(rows), -1, 1, 1, galois.RUN).swapaxes(0, 1)
    return np.asarray(exp[log[nibbles][..., None] + log[runs]]).ravel()


def _tables(parity: int, bits: int) -> galois.Tables:
    (exp, log), order = field_tables(bits), 2**bits - 1
    generator = np.zeros(parity + 1, np.uint16)
    generator[0] = 1
    for root in range(parity):
        generator[1:] ^= exp[log[generator[:-1]] + root]
    remainders = np.zeros((galois.STRIDE, parity + 1), np.uint16)
    remainders[-1, :-1] = generator[1:]
    for lower, higher in pairwise(remainders[::-1]):
        higher[:-1] = lower[1:] ^ exp[log[lower[0]] + log[generator[1:]]]
    powers = exp[np.arange(parity + 1)[:, None] * np.arange(galois.RUN) % order]
    multiples = _multiples(remainders, bits), _multiples(powers, bits)
    return galois.Tables(order, parity, exp, log, *multiples)


class ReedSolomon:
    """A systematic code that corrects e errors and f erasures if 2e + f <= parity.

    A word is its message followed by its parity, and has at most 2**field_bits − 1 symbols.

    >>> code = ReedSolomon(parity=4)
    >>> words = code.encode([[1, 2, 3]])
    >>> words[0, 1] = 99
    >>> code.correct(words)[0][:, :3].tolist()
    [[1, 2, 3]]
    """

    def __init__(self, parity: int, field_bits: int = 8) -> None:
        if field_bits not in PRIMITIVE_POLYNOMIALS:
            raise InputError(f"field_bits must be from 2 to 16, not {field_bits}")
        self.parity, self.field_bits, self.longest = parity, field_bits, 2**field_bits - 1
        if not 0 <= parity < self.longest:
            raise InputError(f"parity must be from 0 to {self.longest - 1}, not {parity}")
        self.tables = _tables(parity, field_bits)

    def workspace(self, length: int) -> galois.Workspace:
        """Scratch space for the kernels on words of this length."""
        if not self.parity < length <= self.longest:
            raise InputError(
                f"a word over GF(2^{self.field_bits}) with {self.parity} parity symbols has "
                f"{self.parity + 1} to {self.longest} symbols, not {length}"
            )
        dividend, syndromes = np.zeros((2, length + galois.RUN), np.uint16)
        return galois.Workspace(dividend, syndromes, *np.zeros((4, self.parity + 1), np.int64))

    def encode(self, messages: ArrayLike) -> Words:
        """The word for each row of symbols."""
        data = whole_number_rows(messages, "messages", np.uint16, self.longest)
        words = np.zeros((len(data), data.shape[1] + self.parity), np.uint16)
        words[:, : data.shape[1]] = data
        galois.fill_parity(self.tables, words, self.workspace(words.shape[1]).dividend)
        return words

    def correct(self, words: ArrayLike, erased: ArrayLike | None = None) -> tuple[Words, Bools]:
        """Each row's nearest word, and whether one lay within reach. If not, the row is unchanged.

        `erased` marks symbols that are known to be unreliable. A word far beyond reach can be
        "corrected" to a wrong one, so data needs a check of its own.
        """
        fixed = whole_number_rows(words, "words", np.uint16, self.longest).copy()
        marks = np.zeros(fixed.shape, bool) if erased is None else np.array(erased, bool, order="C")
        if marks.shape != fixed.shape:
            raise InputError(f"erased has shape {marks.shape}, but words has {fixed.shape}")
        ok = np.empty(len(fixed), bool)
        galois.correct(self.tables, self.workspace(fixed.shape[1]), fixed, marks, ok)
        return fixed, ok
