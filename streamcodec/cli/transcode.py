"""`streamcodec encode` and `streamcodec decode`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..support.errors import InputError, StreamcodecError
from .options import Threads
from .run import run_shipped

if TYPE_CHECKING:
    from ..io.raw import RawFormat

_MARGIN_DB = 3  # at its design snr, a code may still lose a frame in a hundred

Source = Annotated[Path, typer.Argument(metavar="IN", help="A file, or - for standard input.")]
Target = Annotated[Path, typer.Argument(metavar="OUT", help="A file, or - for standard output.")]


def encode(
    source: Source,
    target: Target,
    profile: Annotated[str, typer.Option(help="See `streamcodec profiles`.")] = "block-1",
) -> None:
    """Turn any file into code samples.

    They are raw float32, unless OUT ends in .cf32, .ci16, .cs8 or .cu8 for complex samples, or in
    .sigmf-meta for SigMF. A name that stands for another format, such as .wav, is refused.
    """
    from ..codes.profiles import resolve
    from ..io.sigmf_meta import is_sigmf
    from ..theory import to_db

    code, sink = resolve(profile), "sigmf_sink" if is_sigmf(target) else "raw_sink"
    if integers := _integers(target):
        left, needed = to_db(integers.frames_snr), to_db(code.design_snr) + _MARGIN_DB
        if left < needed:
            raise InputError(
                f"{target}: {integers.bits} bits leave an snr of {left:.0f} dB, and this profile "
                f"needs {needed:.0f} dB. Choose a lower rate, or a wider type such as .cf32."
            )
    run_shipped("encode", input=source, output=target, profile=code, sink=sink)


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
    try:
        run_shipped("decode", threads, input=source, output=target, profile=code, source=kind)
    except StreamcodecError as error:
        if "no frame decoded" in str(error) and _integers(source):
            hint = "Release 0.1.0 wrote float32 under this ending: rename such a file to .f32."
            error.args = (f"{error}. {hint}",)
        raise


def _integers(path: Path) -> "RawFormat | None":
    """The file's format, if its name says that it holds integers."""
    from ..io.raw import RawFormat, item_type_of
    from ..io.sigmf_meta import is_sigmf

    named = RawFormat((None if is_sigmf(path) else item_type_of(path)) or "float")
    return named if named.full_scale else None
