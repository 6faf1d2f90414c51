"""A streaming codec built on sparse superposition codes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .code import Code
    from .codec import Codec
    from .errors import DataLostError, InputError, StreamcodecError
    from .measurable import FrameSource, Meter, NoiseChannel
    from .runtime import Block, Chain, Flowgraph, LiveSource, Message, Run, load_flowgraph, receives
    from .seeded import Seeded
    from .settings import setting
    from .streams import Payloads, RealSignal, Samples, Signal, Symbols

__all__ = [
    "Block",
    "Chain",
    "Code",
    "Codec",
    "DataLostError",
    "Flowgraph",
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
    "load_flowgraph",
    "receives",
    "setting",
]


def __getattr__(name: str) -> Any:
    # Importing on first use keeps numba out of `streamcodec --help`.
    if name in __all__:
        for module in (
            "errors",
            "settings",
            "code",
            "runtime",
            "streams",
            "seeded",
            "measurable",
            "codec",
        ):
            if found := getattr(import_module(f".{module}", __name__), name, None):
                return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
