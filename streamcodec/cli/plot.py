"""`streamcodec plot`."""

from pathlib import Path
from typing import Annotated

import typer


def plot(
    files: Annotated[list[Path], typer.Argument(metavar="CSV...", help="From `ber --out`.")],
    out: Annotated[Path, typer.Option(metavar="IMAGE", help="A .png, .svg or .pdf file.")],
) -> None:
    """Draw bit and frame error rates, with their intervals and the theoretical limits."""
    from ..lab import plot

    plot(files, out)
