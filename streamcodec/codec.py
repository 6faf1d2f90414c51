"""Payloads to samples and back, for callers who want no flowgraph."""

from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Bools, Bytes, Floats, real_rows, whole_number_rows
from .code import Code
from .cores import thread_count
from .errors import InputError
from .outer.frame import OuterCode
from .profiles import DEFAULT_PROFILE, Profile, resolve
from .sparc.interfaces import Decisions, Decoder
from .sparc.layered import LayeredDecoder
from .sparc.spread import SpreadDictionary


class Decoded(NamedTuple):
    payloads: Bytes  # (frames, payload_bytes); only a guess where `ok` is false
    ok: Bools  # whether each frame's CRC holds


class Codec:
    """One code's encoder and decoder. It keeps no state, so threads may share it.

    >>> codec = Codec("block-1")
    >>> samples = codec.encode(np.zeros((2, codec.payload_bytes), np.uint8))
    >>> codec.decode(samples).ok.tolist()
    [True, True]
    """

    def __init__(self, profile: Profile = DEFAULT_PROFILE) -> None:
        self.code = code = resolve(profile)
        self.payload_bytes, self.frame_samples = code.payload_bytes, code.frame_samples
        self.outer = OuterCode(code.outer)
        self.dictionary = SpreadDictionary(
            code.power(), code.section_size, code.frame_samples, code.seed
        )

    def encode(self, payloads: ArrayLike) -> Floats:
        """uint8 (frames, payload_bytes) to float32 (frames, frame_samples) of mean power 1."""
        return self.superpose(self.outer.encode(payloads))

    def decode(
        self,
        samples: ArrayLike,
        noise_variance: ArrayLike | None = None,
        threads: int | None = None,
    ) -> Decoded:
        """Decode (frames, frame_samples), by default on every core.

        `noise_variance` is a number, an array of the samples' shape in which `inf` marks an
        erasure, or None to have it estimated. Samples that are not finite count as erasures.
        """
        received, noise = self._received(samples, noise_variance)
        frames, workers = len(received), thread_count(threads)
        result = Decoded(np.empty((frames, self.payload_bytes), np.uint8), np.empty(frames, bool))
        size = max(1, min(self.code.batch_frames, -(-frames // workers)))
        decoder = self.decoder()

        def decode_batch(first: int) -> None:
            rows = slice(first, first + size)
            decisions = decoder.decode(received[rows], noise if len(noise) == 1 else noise[rows])
            result.payloads[rows], result.ok[rows] = self.outer.decode(*decisions)

        if workers == 1 or frames <= size:
            for first in range(0, frames, size):
                decode_batch(first)
        else:
            with ThreadPoolExecutor(workers) as pool:
                list(pool.map(decode_batch, range(0, frames, size)))
        return result

    def superpose(self, symbols: ArrayLike) -> Floats:
        """The inner encoder alone: (frames, sections) to (frames, frame_samples)."""
        most, sections = self.code.section_size - 1, self.code.sections
        return self.dictionary.superpose(
            whole_number_rows(symbols, "symbols", np.uint16, most, sections)
        )

    def decide(
        self, samples: ArrayLike, noise_variance: ArrayLike | None = None, stop_early: bool = True
    ) -> Decisions:
        """The inner decoder alone: each section's likeliest symbol, and its certainty."""
        return self.decoder(stop_early).decode(*self._received(samples, noise_variance))

    def decoder(self, stop_early: bool = True) -> Decoder:
        return LayeredDecoder(self.dictionary, 1 / self.code.design_snr, self.outer, stop_early)

    def _received(self, samples: ArrayLike, variance: ArrayLike | None) -> tuple[Floats, Floats]:
        received = real_rows(samples, "samples", self.frame_samples)
        given = np.asarray(0.0 if variance is None else variance)
        if given.ndim and given.shape != received.shape:
            raise InputError(
                f"noise_variance must be a number or have the samples' shape {received.shape}, "
                f"not {given.shape}"
            )
        rows = given if given.ndim else np.full((1, self.frame_samples), given)
        noise = real_rows(rows, "noise_variance")
        if (noise < 0).any() or (not given.ndim and np.isnan(noise[0, 0])):
            raise InputError("noise_variance must be zero or more")
        return received, noise


@lru_cache(maxsize=8)
def codec_for(code: Code) -> Codec:
    """The codec that all blocks share for a batch's code."""
    return Codec(code)
