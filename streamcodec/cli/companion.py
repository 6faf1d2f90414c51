"""`streamcodec companion`."""

from pathlib import Path
from typing import Annotated

import typer


def companion(
    folder: Annotated[
        Path, typer.Argument(help="One that GNU Radio Companion searches for blocks.")
    ] = Path("~/.grc_gnuradio"),
) -> None:
    """Install our encoder and decoder for GNU Radio Companion, with an example."""
    from importlib.resources import files

    from ..storage.byteio import write_whole

    folder = folder.expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    for shipped in sorted(files("streamcodec.gnuradio").iterdir(), key=lambda file: file.name):
        target = folder / shipped.name
        # The user may have edited the example.
        if target.suffix == ".yml" or (target.suffix == ".grc" and not target.exists()):
            write_whole(target, shipped.read_bytes())
            print(target)
