"""Blocks, flowgraphs and the scheduler. Nothing here knows about codes."""

from .block import Block, Chain
from .failures import BlockError, Interrupted
from .files import load_flowgraph
from .graph import Flowgraph
from .items import Message
from .live import LiveSource
from .ports import receives
from .running import Run
from .seeded import Seeded

__all__ = [
    "Block",
    "BlockError",
    "Chain",
    "Flowgraph",
    "Interrupted",
    "LiveSource",
    "Message",
    "Run",
    "Seeded",
    "load_flowgraph",
    "receives",
]
