"""The block library."""

from .channels import Awgn
from .coding import RsDecoder, RsEncoder, SoftDecoder, SparcEncoder
from .files import FileSink, FileSource, RawSink, RawSource
from .flow import Framer, Gain, Head, NullSink, Throttle
from .meters import BerSink, SectionSink, TraceSink
from .sources import BitSource, NullSource, SymbolSource

__all__ = [
    "Awgn",
    "BerSink",
    "BitSource",
    "FileSink",
    "FileSource",
    "Framer",
    "Gain",
    "Head",
    "NullSink",
    "NullSource",
    "RawSink",
    "RawSource",
    "RsDecoder",
    "RsEncoder",
    "SectionSink",
    "SoftDecoder",
    "SparcEncoder",
    "SymbolSource",
    "Throttle",
    "TraceSink",
]
