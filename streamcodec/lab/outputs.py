"""Keeping a command's output off its inputs."""

import os
from collections.abc import Iterable
from pathlib import Path

from ..io.names import PIPE, identity
from ..support.errors import InputError


def refuse_overwriting(out: Path, inputs: Iterable[Path]) -> None:
    if (target := identity(out, True)) is None:
        return
    for path in inputs:
        # Most of a flowgraph's texts name no file, and some could not.
        named = path == PIPE or os.path.exists(path) or path == out.absolute()
        if named and identity(path, False) == target:
            raise InputError(f"{out} is also in use as {path}. Give another --out.")
