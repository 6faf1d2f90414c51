"""The look that all of our pictures share."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..io.byteio import write_whole
from ..support.errors import InputError
from ..support.extras import require

_STYLE = {
    "axes.grid": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "grid.alpha": 0.25,
    "legend.fontsize": 9,
    "legend.frameon": False,
}


def check_picture_path(path: Path) -> None:
    """Refuse early what `picture` would refuse after the work is done."""
    require("matplotlib")
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"{path}: a picture's name ends in .png, .svg or .pdf")
    if not path.parent.is_dir():
        raise InputError(f"{path.parent}: no such folder")


@contextmanager
def picture(
    path: Path,
    rows: int = 1,
    columns: int = 1,
    size: tuple[float, float] = (6.4, 4.4),
    **shared: Any,
) -> Iterator[Any]:
    """Axes to draw on, saved at the end. It needs no display and leaves pyplot alone."""
    check_picture_path(path)
    # Beside GNU Radio, Debian's matplotlib hides the 3D axes of pip's. We draw none.
    warnings.filterwarnings("ignore", "Unable to import Axes3D")
    with require("matplotlib").rc_context(_STYLE):
        figure = require("matplotlib.figure").Figure(size, dpi=110, layout="constrained")
        yield figure.subplots(rows, columns, **shared)
        content = io.BytesIO()
        figure.savefig(content, format=path.suffix[1:].lower())
    write_whole(path, content.getvalue())


def plain(text: str) -> str:
    """A user's text as a label, in which matplotlib finds neither maths nor a hidden entry."""
    return ("\u200b" if text.startswith("_") else "") + text.replace("$", r"\$")
