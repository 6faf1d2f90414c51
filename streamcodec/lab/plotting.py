"""From result files to their picture."""

from collections.abc import Iterable
from pathlib import Path

from ..theory.rows import totals
from ..views.curves import draw_curves
from .outputs import refuse_overwriting
from .result_file import ResultFile


def plot(files: Iterable[str | Path], out: str | Path) -> None:
    """Draw BER and FER with their 95% intervals. Frames that several files hold count once."""
    paths = [Path(file) for file in files]
    refuse_overwriting(Path(out), paths)
    draw_curves(totals(row for path in paths for row in ResultFile(path).rows), Path(out))
