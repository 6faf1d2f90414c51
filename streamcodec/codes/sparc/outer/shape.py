"""How a frame's sections are shared between payload, CRC and parity."""

from dataclasses import dataclass, replace
from functools import cached_property

from ....support.settings import SettingError

CRC_BYTES = 4
MOST_PARITY = 4096
MOST_CHECKED_SECTIONS = 36_864
_LONGEST_WORD = 2**16 - 1


@dataclass(frozen=True)
class OuterShape:
    """Each data section is one Reed-Solomon symbol, in the smallest field that is long enough.

    Only the parity symbols need the field's whole width, so correcting a section costs twice
    that width and no more. They fill the first sections, which have the most power.
    """

    sections: int
    section_bits: int
    parity: int  # symbols in each word
    checks: int = 0  # parity checks over GF(256), in place of Reed-Solomon
    interleave: int = 1  # at least this many words

    @cached_property
    def words(self) -> int:
        """Data section i belongs to word i % words."""
        return max(self.interleave, -(-self.sections // _LONGEST_WORD))

    @cached_property
    def field_bits(self) -> int:
        return max(2, self.section_bits, (-(-self.sections // self.words)).bit_length())

    @cached_property
    def parity_sections(self) -> int:
        return self.checks or -(-self.words * self.parity * self.field_bits // self.section_bits)

    @cached_property
    def data_sections(self) -> int:
        return self.sections - self.parity_sections

    @cached_property
    def word_data(self) -> int:
        """Data symbols in each word, the last of which may be a zero that is not sent."""
        return -(-self.data_sections // self.words)

    @cached_property
    def payload_bytes(self) -> int:
        return max(0, self.data_sections * self.section_bits // 8 - CRC_BYTES)

    def check(self) -> None:
        if self.parity > MOST_PARITY or self.data_sections < self.words:
            problem = f"parity is at most {MOST_PARITY}, and must leave a section for data"
            raise SettingError(problem, ("parity",))
        fits = self.sections % 16 == 0 and self.sections <= MOST_CHECKED_SECTIONS
        if self.checks and not (self.checks >= 32 and self.section_bits == 8 and fits):
            raise SettingError(
                "checks come 32 or more, and need a section_size of 256, "
                f"and sections in multiples of 16 up to {MOST_CHECKED_SECTIONS}",
                ("checks",),
            )

    def with_share(self, share: float) -> "OuterShape":
        """With as much parity as fits this share of the sections."""
        bits = round(share * self.sections) * self.section_bits
        return replace(self, parity=bits // (self.field_bits * self.words))
