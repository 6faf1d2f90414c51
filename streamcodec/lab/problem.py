"""One point of a sweep: something with every setting fixed, whose frames can run in any pieces."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from ..support.arrays import Ints
from ..theory.tally import Tally
from .fingerprint import Fingerprint


class Outcome(NamedTuple):
    """What some frames in a row did."""

    first_frame: int
    counts: Ints  # (frames, the fields of Tally)
    seconds: float  # without any loading
    ebn0_db: float | None = None
    rate: float | None = None
    samples: int | None = None

    def tally(self, frames: int | None = None) -> Tally:
        return Tally(*self.counts[:frames].sum(axis=0).tolist())

    @property
    def failed(self) -> Ints:
        """As places among these frames."""
        return np.flatnonzero(self.counts[:, 1])


class Identity(NamedTuple):
    """All that decides a problem's error rates."""

    key: str
    outside: dict[str, str]  # a digest for each package and file
    paths: set[Path]  # the files that it may read or write
    doubt: str  # why the key matches no other

    @classmethod
    def of(cls, digest: str, fingerprint: Fingerprint, paths: Iterable[Path] = ()) -> Self:
        found = {*fingerprint.paths, *paths}
        return cls(short_key(digest), fingerprint.outside, found, fingerprint.doubt)


def short_key(digest: str) -> str:
    return "k" + digest[:20]  # the letter keeps spreadsheets from seeing a number


@dataclass(frozen=True, kw_only=True)
class Problem:
    params: Mapping[str, Any] = field(default_factory=dict)
    swept: str = ""  # a noise level, or a parameter
    value: Any = None

    @cached_property
    def identity(self) -> Identity:
        raise NotImplementedError

    @property
    def key(self) -> str:
        return self.identity.key

    def curve(self) -> str:
        """Of a problem that sweeps nothing: what all the points of a sweep over it share."""
        raise NotImplementedError

    def run(self, seed: int, first_frame: int, frames: int) -> Outcome:
        raise NotImplementedError

    def batch_frames(self) -> int:
        return 16

    def design_ebn0_db(self) -> float:
        return 0.0

    def frames_at_once(self, first_frame: int) -> int:
        """Few at first, so that a point that stops soon wastes little."""
        batch = self.batch_frames()
        return min(max(first_frame // 8, batch // 2, 1), 16 * batch)
