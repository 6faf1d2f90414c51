"""From payloads to section symbols and back."""

import zlib

import numpy as np
from numpy.typing import ArrayLike

from .. import splitmix
from ..arrays import Bools, Bytes, Floats, Words, real_rows, whole_number_rows
from ..errors import InputError
from ..kernels.bits import regroup_rows
from .reed_solomon import ReedSolomon
from .shape import CRC_BYTES, OuterShape

_ERASURE_TRIALS = 12


def regroup(source: Bytes | Words, source_bits: int, count: int, bits: int) -> Words:
    target = np.empty((len(source), count), np.uint16)
    regroup_rows(np.ascontiguousarray(source, np.uint16), source_bits, target, bits)
    return target


class OuterCode:
    """Scrambles a payload, adds a CRC-32 and protects both with Reed-Solomon."""

    def __init__(self, shape: OuterShape) -> None:
        self.shape = shape
        self.reed_solomon = ReedSolomon(shape.parity, shape.field_bits)
        words = splitmix.stream(splitmix.key("scrambler", 0), shape.payload_bytes // 8 + 1)
        self._scrambler = words.astype("<u8").view(np.uint8)[: shape.payload_bytes]
        # Codes that differ only here would otherwise pass each other's frames.
        self._crc_start = zlib.crc32(
            b"%d %d %d" % (shape.sections, shape.section_bits, shape.parity)
        )

    def encode(self, payloads: ArrayLike) -> Words:
        """uint8 (frames, payload_bytes) to symbols (frames, sections)."""
        shape = self._usable_shape()
        scrambled = whole_number_rows(payloads, "payloads", np.uint8, 255, shape.payload_bytes)
        scrambled = scrambled ^ self._scrambler
        checked = np.hstack([scrambled, self._crcs(scrambled)])
        data = regroup(checked, 8, shape.data_sections, shape.section_bits)
        parity = self.reed_solomon.encode(data)[:, shape.data_sections :]
        first = regroup(parity, shape.field_bits, shape.parity_sections, shape.section_bits)
        return np.hstack([first, data])

    def decode(self, symbols: ArrayLike, certainty: ArrayLike | None = None) -> tuple[Bytes, Bools]:
        """Each frame's payload and whether its CRC holds. Where not, the payload is a guess.

        With each symbol's certainty, a frame that fails is tried again with its least certain
        symbols erased.
        """
        shape = self._usable_shape()
        most = 2**shape.section_bits - 1
        given = whole_number_rows(symbols, "symbols", np.uint16, most, shape.sections)
        first, data = np.hsplit(given, [shape.parity_sections])
        words = np.hstack(
            [data, regroup(first, shape.section_bits, shape.parity, shape.field_bits)]
        )
        payloads, ok = self._unpack(self.reed_solomon.correct(words)[0])
        if not ok.all():
            # A false correction adds errors, and damaged parity alone costs no data.
            payloads[~ok], ok[~ok] = self._unpack(words[~ok])
        if certainty is not None and not ok.all():
            weights = real_rows(certainty, "certainty", shape.sections)
            if len(weights) != len(given):
                raise InputError(f"certainty has {len(weights)} frames, symbols {len(given)}")
            self._retry(words, weights[:, shape.parity_sections :], payloads, ok)
        return payloads, ok

    def _usable_shape(self) -> OuterShape:
        if not self.shape.payload_bytes:
            raise InputError("no payload fits beside this code's CRC. Feed it from symbol_source.")
        return self.shape

    def _retry(self, words: Words, certainty: Floats, payloads: Bytes, ok: Bools) -> None:
        parity = self.shape.parity
        # Frames with far more doubt than parity are not worth the time.
        failed = np.flatnonzero(~ok & ((1 - certainty).sum(axis=1) < 2 * parity))
        rank = np.full((len(failed), words.shape[1]), parity)
        rank[:, : certainty.shape[1]] = certainty[failed].argsort(kind="stable").argsort()
        for count in range(parity, 0, -2 * (parity // (2 * _ERASURE_TRIALS) + 1)):
            if not len(failed):
                return
            guess, passed = self._unpack(self.reed_solomon.correct(words[failed], rank < count)[0])
            payloads[failed[passed]], ok[failed[passed]] = guess[passed], True
            failed, rank = failed[~passed], rank[~passed]

    def _unpack(self, words: Words) -> tuple[Bytes, Bools]:
        size = self.shape.payload_bytes
        checked = regroup(words, self.shape.section_bits, size + CRC_BYTES, 8).astype(np.uint8)
        scrambled, crcs = np.hsplit(checked, [size])
        return scrambled ^ self._scrambler, (self._crcs(scrambled) == crcs).all(axis=1)

    def _crcs(self, rows: Bytes) -> Bytes:
        crcs = np.array([zlib.crc32(row.tobytes(), self._crc_start) for row in rows], "<u4")
        return crcs.view(np.uint8).reshape(-1, CRC_BYTES)
