"""Tables as plain text."""

from collections.abc import Iterable, Sequence


def table_text(rows: Iterable[Sequence[object]], align: str, gap: int = 2) -> str:
    """Columns aligned by `align`, a string of < and >."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        (" " * gap).join(f"{c:{a}{w}}" for c, a, w in zip(row, align, widths, strict=True)).rstrip()
        for row in cells
    )
