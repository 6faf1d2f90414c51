"""The block library."""

from .audio_channel import AudioChannel
from .channels import Awgn
from .coding import RsDecoder, RsEncoder, SoftDecoder, SparcEncoder
from .files import FileSink, FileSource, RawSink, RawSource
from .flow import Framer, Gain, Head, NullSink, Throttle
from .meters import BerSink, CrcSink, SectionSink, TraceSink
from .modem import Demodulator, Modulator
from .sound_card import SoundCardSink, SoundCardSource
from .sound_files import SoundFileSink, SoundFileSource
from .sources import BitSource, NullSource, SymbolSource
from .transfers import TransferSink, TransferSource

__all__ = [
    "AudioChannel",
    "Awgn",
    "BerSink",
    "BitSource",
    "CrcSink",
    "Demodulator",
    "FileSink",
    "FileSource",
    "Framer",
    "Gain",
    "Head",
    "Modulator",
    "NullSink",
    "NullSource",
    "RawSink",
    "RawSource",
    "RsDecoder",
    "RsEncoder",
    "SectionSink",
    "SoftDecoder",
    "SoundCardSink",
    "SoundCardSource",
    "SoundFileSink",
    "SoundFileSource",
    "SparcEncoder",
    "SymbolSource",
    "Throttle",
    "TraceSink",
    "TransferSink",
    "TransferSource",
]
