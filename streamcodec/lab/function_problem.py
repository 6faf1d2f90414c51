"""A point of a sweep over a plain function, for a simulation that needs no flowgraph."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ..support.errors import InputError, unknown
from ..support.stopwatch import run_time
from ..theory.tally import Tally
from .digests import digest
from .fingerprint import Fingerprint
from .problem import Identity, Outcome, Problem

Simulation = Callable[..., Mapping[str, Any]]

_COLUMNS = [column.name for column in fields(Tally)]
_GIVEN = [name for name in _COLUMNS if name != "frames" and not name.endswith("squares")]


@dataclass(frozen=True, kw_only=True)
class FunctionProblem(Problem):
    """`function(seed, frames, **params)` gets a range of frame numbers, and counts for each."""

    function: Simulation

    @cached_property
    def _arguments(self) -> dict[str, Any]:
        return {**self.params, **({self.swept: self.value} if self.swept else {})}

    @cached_property
    def identity(self) -> Identity:
        try:
            inspect.signature(self.function).bind(0, range(1), **self._arguments)
        except TypeError as error:
            names = ", ".join(["seed", "frames", *self._arguments])
            raise InputError(f"the sweep calls the function with ({names}): {error}") from None
        return self._identity(self._arguments)

    def curve(self) -> str:
        return self._identity(self.params).key

    def _identity(self, arguments: Mapping[str, Any]) -> Identity:
        fingerprint = Fingerprint(Path.cwd(), [])
        found = fingerprint.take([self.function, sorted(arguments.items())], [])
        return Identity.of(digest(found), fingerprint)

    def run(self, seed: int, first_frame: int, frames: int) -> Outcome:
        began = run_time()
        given = self.function(seed, range(first_frame, first_frame + frames), **self._arguments)
        table = _table(given, frames)
        level = self.value if self.swept == "ebn0_db" else None
        return Outcome(first_frame, table, run_time() - began, level)


def _table(given: Any, frames: int) -> Any:
    if not isinstance(given, Mapping) or not any(name.endswith("errors") for name in given):
        raise InputError(
            "the function should return a dict such as {'bits': 99, 'bit_errors': [...]}"
        )
    counts = {name: np.zeros(frames, np.int64) for name in _COLUMNS}
    for name, values in given.items():
        if name not in _GIVEN:
            raise unknown("count", name, _GIVEN)
        array = np.asarray(values)
        shapes = [(frames,)] if name.endswith("errors") else [(frames,), ()]
        if array.dtype.kind not in "iub" or array.shape not in shapes or (array < 0).any():
            raise InputError(f"{name} should be a whole number for each of the {frames} frames")
        counts[name][:] = array
    counts["frames"][:] = 1
    if "frame_errors" not in given:
        counts["frame_errors"][:] = (
            counts["bit_errors" if "bits" in given else "section_errors"] > 0
        )
    for unit in "bit", "section":
        counts[f"{unit}_error_squares"] = counts[f"{unit}_errors"] ** 2
    table = np.column_stack(list(counts.values()))
    if not all(Tally(*row).possible for row in table.tolist()):
        raise InputError("a frame has more errors than it has bits or sections, or is lost twice")
    return table
