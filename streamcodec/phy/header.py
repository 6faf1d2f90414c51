"""The header that opens each burst, in a code far sturdier than the data's."""

import struct
from dataclasses import dataclass

import numpy as np

from ..codec import Codec, codec_for
from ..codes.sparc.code import Code
from ..support.arrays import Floats
from .modes import BurstShape, burst_shape, modes
from .waveform import Waveform

VERSION = 1
_ENERGY = 1600  # over the noise: the code's design point, the same for any length
_LAYOUT = struct.Struct("<BBBBI")  # version, mode, symbols, frames, the first frame's number


@dataclass(frozen=True)
class Header:
    shape: BurstShape
    frames: int  # the last burst may not be full
    first_frame: int


def header_codec(waveform: Waveform) -> Codec:
    samples, snr = waveform.header_samples, _ENERGY / waveform.header_samples
    return codec_for(Code(sections=16, parity=4, samples=samples, snr=snr, allocation="constant"))


def encode_header(header: Header) -> Floats:
    shape = header.shape
    fields = VERSION, shape.mode.number, shape.symbols, header.frames, header.first_frame % 2**32
    payload = np.frombuffer(_LAYOUT.pack(*fields), np.uint8)
    return np.asarray(header_codec(shape.mode.waveform).encode(payload[None])[0])


class ForeignHeaderError(Exception):
    """A header that passed its CRC, but describes nothing that this release knows."""


def decode_header(waveform: Waveform, samples: Floats, variance: Floats) -> Header | None:
    payloads, ok = header_codec(waveform).decode(samples[None], variance[None], threads=1)
    if not ok[0]:
        return None
    version, number, symbols, frames, first = _LAYOUT.unpack(payloads[0].tobytes())
    mode = next((m for m in modes().values() if (m.number, m.waveform) == (number, waveform)), None)
    if version == VERSION and mode and waveform.fewest_symbols <= symbols <= waveform.most_symbols:
        shape = burst_shape(mode, symbols)
        if 0 < frames <= shape.frames:
            return Header(shape, frames, first)
    raise ForeignHeaderError


def modulate(shape: BurstShape, frames: Floats, first_frame: int) -> Floats:
    """A burst's sound."""
    header = encode_header(Header(shape, len(frames), first_frame))
    return shape.mode.waveform.modulate(header, frames.ravel(), shape.symbols)
