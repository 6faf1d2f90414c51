"""The block library."""

from .audio_channel import AudioChannel
from .channels import Awgn, BurstErasures, ImpulsiveNoise, RayleighFading, SymbolErrors
from .coding import RsDecoder, RsEncoder, SoftDecoder, SparcEncoder
from .distortion import Clipper, Quantiser
from .files import FileSink, FileSource, RawSink, RawSource
from .flow import Framer, Gain, Head, NullSink, Throttle
from .meters import BerSink, CrcSink, SectionSink, TraceSink
from .modem import Demodulator, Modulator
from .pam import PamDemodulator, PamModulator
from .sound_card import SoundCardSink, SoundCardSource
from .sound_files import SoundFileSink, SoundFileSource
from .sources import BitSource, NullSource, SymbolSource
from .transfers import TransferSink, TransferSource

__all__ = [
    "AudioChannel",
    "Awgn",
    "BerSink",
    "BitSource",
    "BurstErasures",
    "Clipper",
    "CrcSink",
    "Demodulator",
    "FileSink",
    "FileSource",
    "Framer",
    "Gain",
    "Head",
    "ImpulsiveNoise",
    "Modulator",
    "NullSink",
    "NullSource",
    "PamDemodulator",
    "PamModulator",
    "Quantiser",
    "RawSink",
    "RawSource",
    "RayleighFading",
    "RsDecoder",
    "RsEncoder",
    "SectionSink",
    "SoftDecoder",
    "SoundCardSink",
    "SoundCardSource",
    "SoundFileSink",
    "SoundFileSource",
    "SparcEncoder",
    "SymbolErrors",
    "SymbolSource",
    "Throttle",
    "TraceSink",
    "TransferSink",
    "TransferSource",
]
