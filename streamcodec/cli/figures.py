"""`streamcodec figures`."""

from pathlib import Path
from typing import Annotated

import typer


def figures(
    folder: Annotated[Path, typer.Argument(help="Where the pictures go.")] = Path("figures"),
    full: Annotated[
        bool, typer.Option("--full", help="The thesis's trial counts: hours, not minutes.")
    ] = False,
) -> None:
    """Redraw figures 2.1 to 2.7 of Cho's thesis from our own runs."""
    from ..lab.figures import FULL, QUICK, draw_figures

    draw_figures(folder, FULL if full else QUICK, lambda path: print(path, flush=True))
