"""The base of blocks that draw random numbers."""

import numpy as np

from streamcodec import splitmix
from streamcodec.runtime import Block
from streamcodec.settings import setting


class Seeded(Block):
    """Its draws depend on the seed and the frame's number alone, not on batches or threads."""

    seed: int = setting(0, about="picks the random numbers", ge=0, lt=2**64)

    @property
    def key(self) -> np.uint64:
        return np.uint64(splitmix.key(f"{self.type_name()} {self.place.ordinal}", self.seed))
