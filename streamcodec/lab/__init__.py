"""Experiments built on flowgraphs: sweeps, result files, code design and pictures."""

from .plotting import plot
from .sweep import Point, Sweep

__all__ = ["Point", "Sweep", "plot"]
