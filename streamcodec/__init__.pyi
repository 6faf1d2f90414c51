# In a checkout, the blocks lie beside this package, where mypy does not look for them.
from . import blocks as blocks  # type: ignore[attr-defined]
from .codec import Codec as Codec
from .codec import Decoder as Decoder
from .codec import decoders as decoders
from .codes.interface import FrameCode as FrameCode
from .codes.measurable import FrameSource as FrameSource
from .codes.measurable import Meter as Meter
from .codes.measurable import NoiseChannel as NoiseChannel
from .codes.sparc.code import Code as Code
from .codes.streams import Payloads as Payloads
from .codes.streams import RealSignal as RealSignal
from .codes.streams import Samples as Samples
from .codes.streams import Signal as Signal
from .codes.streams import Symbols as Symbols
from .runtime import Block as Block
from .runtime import Chain as Chain
from .runtime import Flowgraph as Flowgraph
from .runtime import LiveSource as LiveSource
from .runtime import Message as Message
from .runtime import Run as Run
from .runtime import load_flowgraph as load_flowgraph
from .runtime import receives as receives
from .runtime.seeded import Seeded as Seeded
from .support.errors import DataLostError as DataLostError
from .support.errors import InputError as InputError
from .support.errors import StreamcodecError as StreamcodecError
from .support.settings import setting as setting
