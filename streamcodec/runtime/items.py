"""The base types of what flows along an edge."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..arrays import Doubles, Ints


@dataclass(frozen=True, kw_only=True)
class Item:
    """A batch. Its array fields all run along the same first axis.

    A fork hands one item to several blocks, so a block never writes into its input.
    """

    values: Any

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Any) -> Self:
        """Some of the batch, picked as the rows of an array are."""
        return replace(self, **{name: array[rows] for name, array in self.arrays().items()})

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.arrays().values())

    def arrays(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(self).items()
            if isinstance(value, np.ndarray) and value.ndim
        }


@dataclass(frozen=True, kw_only=True)
class Frames(Item):
    """A batch of whole frames, one to a row."""

    numbers: Ints  # rising along a stream; joins match on them
    due: Doubles | None = None  # from a throttle: when each frame began and ended, monotonic clock
