"""`streamcodec send` and `streamcodec receive`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from ..support.errors import DataLostError, InputError
from .advice import advice
from .options import Device, ModeOption, SampleRate
from .run import run_shipped


def send(
    file: Annotated[Path, typer.Argument(help="The file to send, or - for standard input.")],
    mode: ModeOption = "room-10",
    wav: Annotated[Path | None, typer.Option(help="Write the sound to this file, or to -.")] = None,
    repair: Annotated[
        float | None,
        typer.Option(
            metavar="PERCENT",
            help="Extra frames that replace any lost ones. [default: 5 from 26 s of sound]",
        ),
    ] = None,
    repeat: Annotated[int, typer.Option(metavar="N", help="Send it all N times.")] = 1,
    lead_in: Annotated[
        float, typer.Option(metavar="SECONDS", help="A tone first, for radios keyed by voice.")
    ] = 0,
    device: Device = None,
    sample_rate: SampleRate = None,
) -> None:
    """Play a file as sound."""
    speaker = _end("sink", wav, device, sample_rate)
    if wav:
        speaker["whole"] = True
    settings = {"mode": mode, "repair": repair, "repeat": repeat, "lead_in": lead_in}
    results = run_shipped("send", input=file, speaker=speaker, **settings)
    _tell(f"Sent {results['file']}.")


def receive(
    out: Annotated[Path, typer.Argument(help="Where the file goes, or - for standard output.")],
    wav: Annotated[Path | None, typer.Option(help="Read this recording, or - for a pipe.")] = None,
    timeout: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Give up if nothing starts by then.")
    ] = None,
    patience: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS",
            help="Give up this long after the last burst. [default: 15; a recording is read whole]",
        ),
    ] = None,
    device: Device = None,
    sample_rate: SampleRate = None,
) -> None:
    """Listen for a file, in whichever mode it comes.

    If it is not whole, exit with 1, say what is missing, and keep the rest as OUT.partial.
    """
    from ..runtime import BlockError

    microphone = _end("source", wav, device, sample_rate) | {"all_channels": True}
    limits = {"timeout": timeout} | ({"patience": patience} if wav or patience is not None else {})
    try:
        results = run_shipped("receive", output=out, microphone=microphone, **limits)
    except BlockError as error:
        if isinstance(error.__cause__, DataLostError):
            raise DataLostError(f"{error}.\n{advice(error.results)}") from None
        raise
    link = results["link"]
    _tell(
        f"Received {results['file'].bytes} bytes in {link.mode}, at an SNR of {link.snr_db:.1f} dB."
    )


def _end(kind: str, wav: Path | None, device: str | None, rate: int | None) -> dict[str, Any]:
    if wav is None:
        return {"type": f"sound_card_{kind}", "device": device, "sample_rate": rate}
    if device or rate:
        raise InputError("--device and --sample-rate are for the sound card, not for --wav")
    return {"type": f"sound_file_{kind}", "path": wav}


def _tell(message: str) -> None:
    if sys.stderr.isatty():
        print(message, file=sys.stderr)
