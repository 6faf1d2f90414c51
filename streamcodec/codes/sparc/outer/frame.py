"""From payloads to section symbols and back."""

import zlib
from dataclasses import astuple
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ....kernels.bits import regroup
from ....support import splitmix
from ....support.arrays import Bools, Bytes, Floats, Words, real_rows, whole_number_rows
from ....support.errors import InputError
from .checks import ParityChecks
from .reed_solomon import ReedSolomon
from .shape import CRC_BYTES, OuterShape

_ERASURE_TRIALS = 12  # numbers of erasures to try; each costs a Reed-Solomon decoding
_LEAST_REACH = 8  # expected errors up to which a frame is tried again, however little parity it has


class OuterCode:
    """Scrambles a payload, adds a CRC-32 and protects both with Reed-Solomon.

    On a `signed` dictionary, negating a frame flips the top bit of every symbol. `decode` then
    takes either sign.
    """

    def __init__(self, shape: OuterShape, signed: bool = False) -> None:
        self.shape, self.signed = shape, signed
        self.reed_solomon = ReedSolomon(shape.parity, shape.field_bits)
        self.checks = ParityChecks(shape.sections, shape.checks) if shape.checks else None
        words = splitmix.stream(splitmix.key("scrambler", 0), shape.payload_bytes // 8 + 1)
        self._scrambler = words.astype("<u8").view(np.uint8)[: shape.payload_bytes]
        # Codes that differ only here would otherwise pass each other's frames.
        self._crc_start = zlib.crc32(b"%d %d %d %d %d" % astuple(shape))

    def encode(self, payloads: ArrayLike) -> Words:
        """uint8 (frames, payload_bytes) to symbols (frames, sections)."""
        shape = self._usable_shape()
        scrambled = whole_number_rows(payloads, "payloads", np.uint8, 255, shape.payload_bytes)
        scrambled = scrambled ^ self._scrambler
        checked = np.hstack([scrambled, self._crcs(scrambled)])
        data = regroup(checked, 8, shape.data_sections, shape.section_bits)
        if self.checks:
            return self.checks.encode(data)
        parity = self.reed_solomon.encode(self._dealt(data))[:, shape.word_data :]
        parity = parity.reshape(len(data), shape.words * shape.parity)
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
        payloads, ok, words = self._correct(given)
        if ok.all():
            return payloads, ok
        frames, errors = np.flatnonzero(~ok), None
        if certainty is not None:
            weights = real_rows(certainty, "certainty", shape.sections)
            if len(weights) != len(given):
                raise InputError(f"certainty has {len(weights)} frames, symbols {len(given)}")
            errors = self._dealt(1 - weights[:, shape.parity_sections :])
            errors = errors.reshape(len(given), shape.words, -1)
            reach = max(2 * shape.parity, _LEAST_REACH)
            frames = frames[errors[frames].sum(axis=2).max(axis=1) < reach]
        signs = [words[frames]]
        if self.signed and len(frames):
            negated, passed, words = self._correct(given[frames] ^ np.uint16(most // 2 + 1))
            payloads[frames[passed]], ok[frames] = negated[passed], passed
            signs.append(words)
        if errors is not None and shape.parity:
            for frame, *candidates in zip(frames, *signs, strict=True):
                if not ok[frame] and (found := self._retry(candidates, errors[frame])) is not None:
                    payloads[frame], ok[frame] = found, True
        return payloads, ok

    def _correct(self, symbols: Words) -> tuple[Bytes, Bools, Words]:
        """Without erasures. Also gives the words as they came: (frames, words, length)."""
        shape, count = self.shape, len(symbols)
        first, data = np.hsplit(symbols, [shape.parity_sections])
        parity = regroup(first, shape.section_bits, shape.words * shape.parity, shape.field_bits)
        words = np.hstack([self._dealt(data), parity.reshape(count * shape.words, shape.parity)])
        fixed = self.reed_solomon.correct(words)[0] if shape.parity else words
        payloads, ok = self._unpack(self._gathered(fixed))
        if shape.parity and not ok.all():
            # A false correction adds errors, and damaged parity alone costs no data.
            payloads[~ok], ok[~ok] = self._unpack(data[~ok])
        return payloads, ok, words.reshape(count, shape.words, words.shape[1])

    def _usable_shape(self) -> OuterShape:
        if not self.shape.payload_bytes:
            raise InputError("no payload fits beside this code's CRC. Feed it from symbol_source.")
        return self.shape

    def _dealt(self, data: NDArray[Any]) -> NDArray[Any]:
        """The data sections of each frame, dealt out to its words."""
        words, length = self.shape.words, self.shape.word_data
        if words == 1:
            return data
        padded = np.pad(data, ((0, 0), (0, words * length - data.shape[1])))
        return padded.reshape(-1, length, words).swapaxes(1, 2).reshape(-1, length)

    def _gathered(self, words: Words) -> Words:
        count, length = self.shape.words, self.shape.word_data
        data = words[:, :length].reshape(-1, count, length)
        return data.swapaxes(1, 2).reshape(-1, count * length)

    def _retry(self, candidates: list[Words], errors: Floats) -> Bytes | None:
        """One frame's payload, if erasing ever more of its weakest symbols brings it out of one
        of the candidates for its words."""
        parity, (count, length) = self.shape.parity, candidates[0].shape
        rank = np.full((count, length), parity)
        order = (-errors).argsort(kind="stable")[:, :parity]
        np.put_along_axis(rank, order, np.arange(order.shape[1]), axis=1)
        steps = np.arange(parity % 2, parity + 1, 2 * (parity // (2 * _ERASURE_TRIALS) + 1))
        # The negated words get every third trial, which finds nearly as many frames.
        for words, erasures in zip(candidates, (steps, steps[len(steps) // 4 :: 3]), strict=False):
            erased = (rank < erasures[:, None, None]).reshape(-1, length)
            fixed, solved = self.reed_solomon.correct(np.tile(words, (len(erasures), 1)), erased)
            trials, solved = fixed.reshape(-1, count, length), solved.reshape(-1, count)
            if count > 1:
                # False corrections grow with the erasures, so each word keeps its first.
                trial = np.arange(len(erasures))[:, None]
                first = np.where(solved.any(axis=0), solved.argmax(axis=0), len(erasures))
                trials, solved = trials[np.minimum(first, trial), range(count)], first == trial
            if solved.any():
                found = trials[solved.any(axis=1)].reshape(-1, length)
                payloads, ok = self._unpack(self._gathered(found))
                if ok.any():
                    return np.asarray(payloads[ok.argmax()])
        return None

    def _unpack(self, words: Words) -> tuple[Bytes, Bools]:
        size = self.shape.payload_bytes
        checked = regroup(words, self.shape.section_bits, size + CRC_BYTES, 8).astype(np.uint8)
        scrambled, crcs = np.hsplit(checked, [size])
        return scrambled ^ self._scrambler, (self._crcs(scrambled) == crcs).all(axis=1)

    def _crcs(self, rows: Bytes) -> Bytes:
        crcs = np.array([zlib.crc32(row.tobytes(), self._crc_start) for row in rows], "<u4")
        return crcs.view(np.uint8).reshape(-1, CRC_BYTES)
