"""The block library."""

from .audio_channel import AudioChannel
from .channels import Awgn, BurstErasures, ImpulsiveNoise, RayleighFading, SymbolErrors
from .coding import RsDecoder, RsEncoder, SoftDecoder, SparcEncoder
from .distortion import Clipper, Quantiser
from .files import FileSink, FileSource
from .flow import Framer, Gain, Head, NullSink
from .meters import BerSink, CrcSink, SectionSink, TraceSink
from .modem import Demodulator, Modulator
from .pam import PamDemodulator, PamModulator
from .plots import SpectrumSink, WaterfallSink, WaveSink
from .recordings import RawSink, RawSource, SigmfSink, SigmfSource
from .sound_card import SoundCardSink, SoundCardSource
from .sound_files import SoundFileSink, SoundFileSource
from .sources import BitSource, NullSource, SymbolSource
from .timing import DelaySink, Throttle
from .transfers import TransferSink, TransferSource
from .zeromq import ZmqSink, ZmqSource

__all__ = [
    "AudioChannel",
    "Awgn",
    "BerSink",
    "BitSource",
    "BurstErasures",
    "Clipper",
    "CrcSink",
    "DelaySink",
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
    "SigmfSink",
    "SigmfSource",
    "SoftDecoder",
    "SoundCardSink",
    "SoundCardSource",
    "SoundFileSink",
    "SoundFileSource",
    "SparcEncoder",
    "SpectrumSink",
    "SymbolErrors",
    "SymbolSource",
    "Throttle",
    "TraceSink",
    "TransferSink",
    "TransferSource",
    "WaterfallSink",
    "WaveSink",
    "ZmqSink",
    "ZmqSource",
]
