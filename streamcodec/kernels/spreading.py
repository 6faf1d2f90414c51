"""The spread dictionary's table, and the sum of the columns that a frame picks."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..support.arrays import Floats, Words
from .hadamard import hadamard
from .jit import helper, inline, kernel
from .lanes import TILE, Lanes, load, splat, store

LEAST_CHIPS = 16


class Layout(NamedTuple):
    """Where the chips lie. Row r is chip r % chips of the sixteen sections of tile r // chips.

    Symbol s picks Hadamard row s % choices, negated where s >= choices.
    """

    chips: int  # the Hadamard matrix's order
    choices: int  # half the section size; less than `chips` only for tiny sections
    sections: int  # the last tile's spare lanes have no gain
    offset: NDArray[np.uint32]  # each row's first sample
    amplitude: Floats  # each row's signed factor
    gain: Floats  # each section's factor
    power: Floats  # each sample's expected power


@inline
def amplitudes(layout: Layout, row: int, gain: Lanes) -> Lanes:
    """A row's sixteen chips, given its tile's gains. An unsigned index spares a test."""
    return splat(layout.amplitude[np.uint64(row)]) * gain


@helper
def spread_tile(layout: Layout, tile: int, weights: Floats, frame: Floats) -> None:
    """Add one tile's Hadamard rows to the frame, each with its weight. Spoils `weights`."""
    hadamard(weights, layout.chips)
    gain = load(layout.gain, tile * TILE)
    for chip in range(layout.chips):
        row = tile * layout.chips + chip
        at, value = layout.offset[np.uint64(row)], load(weights, chip * TILE)
        store(frame, at, load(frame, at) + value * amplitudes(layout, row, gain))


@kernel
def superpose(layout: Layout, symbols: Words, frames: Floats, scratch: Floats) -> None:
    """Add to each frame the columns that its symbols pick."""
    for index in range(len(frames)):
        for first in range(0, layout.sections, TILE):
            for at in range(0, layout.chips * TILE, TILE):
                store(scratch, at, splat(0.0))
            for lane in range(min(TILE, layout.sections - first)):
                symbol = symbols[index, first + lane]
                row = symbol & (layout.choices - 1)
                scratch[row * TILE + lane] = 1 - 2 * (symbol >= layout.choices)
            spread_tile(layout, first // TILE, scratch, frames[index])


@kernel
def combine(layout: Layout, weights: Floats, frames: Floats) -> None:
    """Add every column with its weight. Spoils `weights`: (frames, tiles, chips × TILE)."""
    for index in range(len(frames)):
        for tile in range(weights.shape[1]):
            spread_tile(layout, tile, weights[index, tile], frames[index])


@kernel
def correlate(layout: Layout, frames: Floats, products: Floats) -> None:
    """The transpose of `combine`."""
    for index in range(len(frames)):
        for tile in range(products.shape[1]):
            frame, x = frames[index], products[index, tile]
            gain = load(layout.gain, tile * TILE)
            for chip in range(layout.chips):
                row = tile * layout.chips + chip
                value = load(frame, layout.offset[row])
                store(x, chip * TILE, value * amplitudes(layout, row, gain))
            hadamard(x, layout.chips)


@kernel
def add_power(layout: Layout) -> None:
    """Add every chip's power to its sample's."""
    for row, at in enumerate(layout.offset):
        amplitude = amplitudes(layout, row, load(layout.gain, row // layout.chips * TILE))
        store(layout.power, at, load(layout.power, at) + amplitude * amplitude)
