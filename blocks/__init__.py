"""The block library."""

from .arithmetic import Add, ComplexToReal, Mixer, Multiply, RealToComplex
from .audio_channel import AudioChannel
from .channels import Awgn, BurstErasures, ImpulsiveNoise, RayleighFading, SymbolErrors
from .coding import RsDecoder, RsEncoder, SoftDecoder, SparcEncoder
from .distortion import Clipper, Quantiser
from .files import FileSink, FileSource
from .filters import Agc, Delay, FirFilter, Resampler
from .flow import Gain, Head, NullSink
from .framing import Deframer, Framer
from .generators import NoiseSource, NullSource, ToneSource
from .meters import BerSink, CrcSink, SectionSink, TraceSink
from .modem import Demodulator, Modulator
from .pam import PamDemodulator, PamModulator
from .plots import SpectrumSink, WaterfallSink, WaveSink
from .programs import ArraySink, ArraySource, QueueSink, QueueSource
from .recordings import RawSink, RawSource, SigmfSink, SigmfSource
from .retransmission import ArqReceiver, ArqSender
from .sound_card import SoundCardSink, SoundCardSource
from .sound_files import SoundFileSink, SoundFileSource
from .sources import BitSource, SymbolSource
from .throttle import Throttle
from .timing import DelaySink
from .transfers import TransferSink, TransferSource
from .zeromq import ZmqSink, ZmqSource

__all__ = [
    "Add",
    "Agc",
    "ArqReceiver",
    "ArqSender",
    "ArraySink",
    "ArraySource",
    "AudioChannel",
    "Awgn",
    "BerSink",
    "BitSource",
    "BurstErasures",
    "Clipper",
    "ComplexToReal",
    "CrcSink",
    "Deframer",
    "Delay",
    "DelaySink",
    "Demodulator",
    "FileSink",
    "FileSource",
    "FirFilter",
    "Framer",
    "Gain",
    "Head",
    "ImpulsiveNoise",
    "Mixer",
    "Modulator",
    "Multiply",
    "NoiseSource",
    "NullSink",
    "NullSource",
    "PamDemodulator",
    "PamModulator",
    "Quantiser",
    "QueueSink",
    "QueueSource",
    "RawSink",
    "RawSource",
    "RayleighFading",
    "RealToComplex",
    "Resampler",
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
    "ToneSource",
    "TraceSink",
    "TransferSink",
    "TransferSource",
    "WaterfallSink",
    "WaveSink",
    "ZmqSink",
    "ZmqSource",
]
