"""`streamcodec encode` and `streamcodec decode`."""

from pathlib import Path
from typing import Annotated

import typer

from .options import Threads
from .run import run_shipped

Source = Annotated[Path, typer.Argument(metavar="IN", help="A file, or - for standard input.")]
Target = Annotated[Path, typer.Argument(metavar="OUT", help="A file, or - for standard output.")]


def encode(
    source: Source,
    target: Target,
    profile: Annotated[str, typer.Option(help="See `streamcodec profiles`.")] = "block-1",
) -> None:
    """Turn any file into code samples.

    They are raw float32, raw complex64 if OUT ends in .cf32, and SigMF if it ends in .sigmf-meta.
    A name that stands for another format, such as .wav or .cs8, is refused.
    """
    from ..codes.profiles import resolve
    from ..io.sigmf_meta import is_sigmf

    sink = "sigmf_sink" if is_sigmf(target) else "raw_sink"
    run_shipped("encode", input=source, output=target, profile=resolve(profile), sink=sink)


def decode(
    source: Source,
    target: Target,
    profile: Annotated[str | None, typer.Option(help="[default: SigMF's own, or block-1]")] = None,
    threads: Threads = None,
) -> None:
    """Turn code samples back into the file.

    If any of it is lost, exit with 1, say which bytes, and keep the rest as OUT.partial.
    """
    from ..codes.profiles import resolve
    from ..io.sigmf_meta import is_sigmf

    kind, code = "sigmf_source" if is_sigmf(source) else "raw_source", profile and resolve(profile)
    run_shipped("decode", threads, input=source, output=target, profile=code, source=kind)
