"""`streamcodec encode` and `streamcodec decode`."""

from pathlib import Path
from typing import Annotated

import typer

from .options import ProfileName, Threads
from .run import run_shipped

Source = Annotated[Path, typer.Argument(metavar="IN", help="A file, or - for standard input.")]
Target = Annotated[Path, typer.Argument(metavar="OUT", help="A file, or - for standard output.")]


def encode(source: Source, target: Target, profile: ProfileName = "block-1") -> None:
    """Turn any file into code samples: raw little-endian float32."""
    _transcode("encode", source, target, profile, None)


def decode(
    source: Source, target: Target, profile: ProfileName = "block-1", threads: Threads = None
) -> None:
    """Turn code samples back into the file.

    If any of it is lost, exit with 1, say which bytes, and keep the rest as OUT.partial.
    """
    _transcode("decode", source, target, profile, threads)


def _transcode(name: str, source: Path, target: Path, profile: str, threads: int | None) -> None:
    from ..byteio import refuse_same_file
    from ..profiles import resolve

    refuse_same_file(source, target)
    run_shipped(name, threads, input=source, output=target, profile=resolve(profile))
