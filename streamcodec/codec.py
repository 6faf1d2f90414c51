"""Payloads to samples and back, for callers who want no flowgraph."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike

from .codes.profiles import DEFAULT_PROFILE, Profile, resolve
from .codes.sparc.calibration import CalibratingDecoder, Method
from .codes.sparc.code import Code
from .codes.sparc.dense import DenseDictionary
from .codes.sparc.interfaces import Decisions, Decoder, Dictionary
from .codes.sparc.layered import LayeredDecoder
from .codes.sparc.layouts import Coupling
from .codes.sparc.least_squares import LeastSquaresDecoder
from .codes.sparc.outer.frame import OuterCode
from .codes.sparc.spread import SpreadDictionary
from .codes.sparc.subsampled import HadamardDictionary
from .codes.sparc.successive import SuccessiveDecoder
from .codes.sparc.trace import Recorder
from .support.arrays import Bools, Bytes, Floats, Words, real_rows, whole_number_rows
from .support.cores import thread_count
from .support.errors import InputError, unknown
from .theory.limits import snr_from_gap

DecoderName = Literal[
    "auto", "layered", "amp", "cholesky", "deterministic", "oracle", "residual", "threshold",
    "least_squares",
]  # fmt: skip

_DICTIONARIES: dict[str, Callable[..., Dictionary]] = {
    "spread": SpreadDictionary,
    "hadamard": HadamardDictionary,
    "gaussian": partial(DenseDictionary, binary=False),
    "bernoulli": partial(DenseDictionary, binary=True),
}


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
        coupling = [Coupling(code.window, code.growth, code.overhang)] if code.window else []
        self.dictionary = _DICTIONARIES[code.dictionary](
            code.power(), code.section_size, code.frame_samples, code.seed, *coupling
        )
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
        self,
        samples: ArrayLike,
        noise_variance: ArrayLike | None = None,
        decoder: Decoder | None = None,
        recorder: Recorder | None = None,
    ) -> Decisions:
        """The inner decoder alone: each section's likeliest symbol, and its certainty."""
        received, noise = self._received(samples, noise_variance)
        return (decoder or self.decoder()).decode(received, noise, recorder)

    def decoder(
        self,
        name: DecoderName = "auto",
        stop_early: bool = True,
        threshold: float = 0.5,
        sent: Words | None = None,
    ) -> Decoder:
        """`auto` is `layered` on the spread dictionary, and `amp` on the others."""
        noise = 1 / self.code.design_snr
        most_noise = max(noise, 1 / snr_from_gap(0, self.code.true_rate))
        method = self._method(name, stop_early, threshold, sent)
        return CalibratingDecoder(method, self.outer, noise, most_noise)

    def _method(
        self, name: DecoderName, stop_early: bool, threshold: float, sent: Words | None
    ) -> Method:
        dictionary, noise = self.dictionary, 1 / self.code.design_snr
        if name not in get_args(DecoderName):
            raise unknown("decoder", name, get_args(DecoderName))
        if name in ("auto", "layered") and isinstance(dictionary, SpreadDictionary):
            return LayeredDecoder(dictionary, noise, self.outer, stop_early)
        if name == "layered":
            raise InputError("the decoder 'layered' needs the spread dictionary. Use 'amp'.")
        if self.code.window:
            raise InputError(f"the decoder '{name}' cannot follow a coupled code. Use 'layered'.")
        if name == "least_squares":
            return LeastSquaresDecoder(dictionary, noise)
        if name == "oracle" and sent is None:
            raise InputError("the oracle needs the symbols that were sent, on the input 'sent'")
        method = "amp" if name == "auto" else name
        return SuccessiveDecoder(
            dictionary, method, noise, threshold, sent if name == "oracle" else None
        )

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
