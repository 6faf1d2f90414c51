"""Payloads to samples and back, for callers who want no flowgraph."""

from collections import deque
from contextlib import closing, suppress
from functools import lru_cache
from threading import Event
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .codes.interface import FrameCode
from .codes.profiles import DEFAULT_PROFILE, Profile, resolve
from .codes.sparc import decoders as decoders
from .codes.sparc.code import Code
from .codes.sparc.decoder import Context, Decisions
from .codes.sparc.decoder import Decoder as Decoder
from .codes.sparc.outer.frame import OuterCode
from .codes.sparc.trace import Recorder
from .support.arrays import Bools, Bytes, Floats, real_rows, whole_number_rows
from .support.cores import thread_count
from .support.errors import InputError, StreamcodecError
from .support.stopwatch import loading
from .support.workers import Workers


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

    def __init__(self, profile: Profile = DEFAULT_PROFILE, decoder: Decoder | str = "auto") -> None:
        self.code = code = resolve(profile)
        self.payload_bytes, self.frame_samples = code.payload_bytes, code.frame_samples
        sizes = code.section_size, code.frame_samples
        self.dictionary = code.dictionary_kind.build(code.power(), *sizes)
        self.decoder = decoders.find_decoder(decoder)
        self.outer = OuterCode(code.outer, self.dictionary.signed)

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
        A frame whose scale, sign or variance is wrong still decodes, but takes longer.
        """
        received, noise = self._received(samples, noise_variance)
        frames, workers = len(received), thread_count(threads)
        result = Decoded(np.empty((frames, self.payload_bytes), np.uint8), np.empty(frames, bool))
        size = max(1, min(self.code.batch_frames, -(-frames // workers)))
        firsts, helpers = iter(range(0, frames, size)), min(workers, -(-frames // size)) - 1

        def work() -> None:
            try:
                for first in firsts:
                    rows = slice(first, first + size)
                    own = received[rows], noise if len(noise) == 1 else noise[rows]
                    decisions = self._decide(self.decoder, *own, None)
                    result.payloads[rows], result.ok[rows] = self.outer.decode(*decisions)
            finally:
                deque(firsts, 0)  # after a failure, the other threads stop too

        with closing(Workers(helpers, Event())) as pool:
            jobs = []
            with suppress(StreamcodecError):  # this thread does what no other can be started for
                jobs = [pool.submit(work) for _ in range(helpers)]
            work()
            for job in jobs:
                job.result()
        return result

    def superpose(self, symbols: ArrayLike) -> Floats:
        """The inner encoder alone: (frames, sections) to (frames, frame_samples)."""
        most, sections = self.code.section_size - 1, self.code.sections
        picked = whole_number_rows(symbols, "symbols", np.uint16, most, sections)
        return self.dictionary.superpose(picked)

    def decide(
        self,
        samples: ArrayLike,
        noise_variance: ArrayLike | None = None,
        decoder: Decoder | str | None = None,
        recorder: Recorder | None = None,
    ) -> Decisions:
        """The inner decoder alone: each section's likeliest symbol, and its certainty."""
        chosen = decoders.find_decoder(decoder or self.decoder)
        return self._decide(chosen, *self._received(samples, noise_variance), recorder)

    def _decide(
        self, decoder: Decoder, samples: Floats, noise: Floats, recorder: Recorder | None
    ) -> Decisions:
        context = Context(self.code, self.dictionary, self.outer, recorder)
        decisions = Decisions(*decoder.decide(context, samples, noise))
        shape = len(samples), self.code.sections
        if not np.shape(decisions.symbols) == np.shape(decisions.certainty) == shape:
            raise InputError(f"{decoder!r:.60} must give symbols and certainty of shape {shape}")
        return decisions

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


def codec_for(code: FrameCode) -> Codec:
    """The codec that all blocks share for a batch's code, which must be a SPARC."""
    return _shared(resolve(code))


@lru_cache(maxsize=8)
def _shared(code: Code) -> Codec:
    with loading:
        return Codec(code)
