"""What a busy computer does to a recording: it zeroes a stretch, cuts it out, or inserts one."""

from collections.abc import Iterable
from typing import Literal

import numpy as np

from ..support.arrays import Doubles

Kind = Literal["zero", "cut", "insert"]


def dropped(sound: Doubles, first: int, spans: Iterable[tuple[int, int]], kind: Kind) -> Doubles:
    """`first` is the index of the sound's first sample. A span is a start and a length."""
    end = first + len(sound)
    for start, length in sorted(spans, reverse=True):
        low, high = (min(max(at, first), end) - first for at in (start, start + length))
        if kind == "insert":
            high, silence = low, length if first <= start < end else 0
        else:
            silence = high - low if kind == "zero" else 0
        sound = np.concatenate([sound[:low], np.zeros(silence), sound[high:]])
    return sound
