"""A streaming codec built on sparse superposition codes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .codec import Codec, Decoder, decoders
    from .codes.interface import FrameCode
    from .codes.measurable import FrameSource, Meter, NoiseChannel
    from .codes.sparc.code import Code
    from .codes.streams import Payloads, RealSignal, Samples, Signal, Symbols
    from .runtime import Block, Chain, Flowgraph, LiveSource, Message, Run, load_flowgraph, receives
    from .runtime.seeded import Seeded
    from .support.errors import DataLostError, InputError, StreamcodecError
    from .support.settings import setting

__all__ = [
    "Block",
    "Chain",
    "Code",
    "Codec",
    "DataLostError",
    "Decoder",
    "Flowgraph",
    "FrameCode",
    "FrameSource",
    "InputError",
    "LiveSource",
    "Message",
    "Meter",
    "NoiseChannel",
    "Payloads",
    "RealSignal",
    "Run",
    "Samples",
    "Seeded",
    "Signal",
    "StreamcodecError",
    "Symbols",
    "decoders",
    "load_flowgraph",
    "receives",
    "setting",
]
# The lightest first.
_HOMES = (
    "support.errors", "support.settings", "codes.sparc.code", "runtime", "codes.streams",
    "codes.measurable", "codec",
)  # fmt: skip


def __getattr__(name: str) -> Any:
    # Importing on first use keeps numba out of `streamcodec --help`.
    if name in __all__:
        for module in _HOMES:
            if found := getattr(import_module(f".{module}", __name__), name, None):
                return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
