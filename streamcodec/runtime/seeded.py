"""The base of blocks that draw random numbers."""

from typing import ClassVar

import numpy as np

from ..support import splitmix
from ..support.settings import setting
from . import Block


class Seeded(Block):
    """Its draws depend on the seed and the frame's number alone, not on batches or threads."""

    seed: int = setting(0, about="picks the random numbers", ge=0, lt=2**64, fixed=True)

    seeded_by_frame: ClassVar[bool] = True  # false for one whose draws run on through the stream

    def rng(self, frame_number: int) -> np.random.Generator:
        return np.random.default_rng([int(self.key), int(frame_number)])

    @property
    def key(self) -> np.uint64:
        return np.uint64(splitmix.key(f"{self.type_name()} {self.place.ordinal}", self.seed))
