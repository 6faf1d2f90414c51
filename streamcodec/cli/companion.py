"""`streamcodec companion`."""

import os
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

_USUAL_FOLDER = "~/.grc_gnuradio"


def companion(
    folder: Annotated[
        Path | None,
        typer.Argument(help=f"[default: {_USUAL_FOLDER}, and where this GNU Radio looks]"),
    ] = None,
) -> None:
    """Install our encoder and decoder for GNU Radio Companion, with an example."""
    folders = [folder] if folder else [_searched_folder(), Path(_USUAL_FOLDER)]
    for distinct in dict.fromkeys(path.expanduser() for path in folders):
        _install(distinct)


def _searched_folder() -> Path:
    """It moved in GNU Radio 3.10.11, and depends on which folders exist, so ask if we can."""
    if named := os.environ.get("GRC_HIER_PATH"):
        return Path(named.split(os.pathsep)[0])
    try:
        return Path(import_module("gnuradio.grc.core.Config").Config.hier_block_lib_dir)
    except (ImportError, AttributeError):
        states = os.environ.get("XDG_STATE_HOME") or "~/.local/state"
        state = Path(os.environ.get("GR_STATE_PATH") or Path(states, "gnuradio")).expanduser()
        # Making it would hide the user's own blocks in the older folder.
        return state if state.is_dir() else Path(_USUAL_FOLDER)


def _install(folder: Path) -> None:
    from importlib.resources import files

    from ..io.byteio import write_whole

    folder.mkdir(parents=True, exist_ok=True)
    for shipped in sorted(files("streamcodec.gnuradio").iterdir(), key=lambda file: file.name):
        target = folder / shipped.name
        if target.suffix not in (".yml", ".grc"):
            continue
        content = shipped.read_bytes()
        if target.suffix == ".grc" and target.exists() and target.read_bytes() != content:
            print(f"{target} is kept, as you may have edited it. Delete it to get the current one.")
        else:
            write_whole(target, content)
            print(target)
