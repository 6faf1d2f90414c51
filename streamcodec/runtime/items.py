"""The base types of what flows along an edge."""

from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

import numpy as np

from ..support.arrays import Doubles, Ints

Kind = TypeVar("Kind", bound="Item")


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

    def into(self, kind: type[Kind], **fields: Any) -> Kind:
        """An item of another type, which keeps every side field that both types have."""
        shared = {k: v for k, v in vars(self).items() if k in kind.__dataclass_fields__}
        return kind(**shared | fields)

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
    due: Doubles | None = None  # from a throttle: when each frame began and ended, on its clock


@dataclass(frozen=True, kw_only=True)
class Stretch(Item):
    """Consecutive samples of a stream that has no frames."""

    sample_rate: float | None = None
    start: int = 0  # the first sample's index, which the runtime counts; joins match on it
    skipped: int = 0  # samples that were lost just before these, as in an overrun

    def __getitem__(self, rows: Any) -> Self:
        piece = super().__getitem__(rows)
        first = rows.indices(len(self))[0] if isinstance(rows, slice) else 0
        return replace(piece, start=self.start + first, skipped=0) if first else piece


@dataclass(frozen=True, kw_only=True)
class Message(Item):
    """One Python object, in `values`, for when no other type of item fits."""

    def __len__(self) -> int:
        return 1

    def arrays(self) -> dict[str, Any]:
        return {}
