"""Blocks, flowgraphs and the scheduler. Nothing here knows about codes."""

from .block import Block, Chain
from .files import load_flowgraph
from .graph import Flowgraph
from .live import LiveSource
from .running import BlockError, Interrupted

__all__ = [
    "Block",
    "BlockError",
    "Chain",
    "Flowgraph",
    "Interrupted",
    "LiveSource",
    "load_flowgraph",
]
