"""`streamcodec design`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from ..support.errors import InputError


def design(
    rate: Annotated[float | None, typer.Option(help="Payload bits per sample.")] = None,
    snr: Annotated[float | None, typer.Option(help="Or the channel's snr, in dB.")] = None,
    payload: Annotated[
        int | None, typer.Option(help="Bytes in a frame, at most. [default: 1024; coupled, 16384]")
    ] = None,
    fer: Annotated[float, typer.Option(help="The frame error rate to stay below.")] = 0.01,
    family: Annotated[str, typer.Option(help="block, coupled or packet.")] = "block",
    section_size: Annotated[
        int, typer.Option(help="M. Smaller is faster, and needs more snr.")
    ] = 256,
    gap: Annotated[float | None, typer.Option(help="Try only this gap, in dB.")] = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Fix a code's parameter."),
    ] = None,
    confirm: Annotated[
        bool, typer.Option(help="Simulate 10 / FER frames or more of each proposal.")
    ] = True,
    seed: Annotated[int, typer.Option(help="For the simulations.")] = 0,
    out: Annotated[Path, typer.Option(metavar="FILE.toml", help="[default: print it]")] = Path("-"),
) -> None:
    """Design a code, and write a profile file that every command takes in place of a name."""
    from ..codes.profiles import profile_text
    from ..io.byteio import write_whole
    from ..io.names import PIPE
    from ..lab.design import Design
    from ..runtime.files import parse_assignments
    from ..theory import to_db

    if out != PIPE and (out.suffix.lower() != ".toml" or not out.parent.is_dir()):
        raise InputError(f"{out}: a profile file ends in .toml, and its folder must exist")
    if payload is None:  # coupling loses to a block code in short frames
        payload = 16384 if family.lower() == "coupled" else 1024
    wishes: dict[str, Any] = {
        "rate": rate, "snr_db": snr, "payload_bytes": payload, "frame_error_rate": fer,
        "family": family, "section_size": section_size, "gap_db": gap,
    }  # fmt: skip
    wanted = Design(**wishes, fixed=parse_assignments(assignments or ()))
    if confirm:
        code = wanted.find(_tell, seed)
    elif gap is None or not (proposals := wanted.proposals(gap)):
        raise InputError("--no-confirm needs a --gap at which theory expects a code to hold")
    else:
        code = proposals[0]
    write_whole(out, profile_text(code).encode())
    if out != PIPE:
        verdict = f"loses under {fer:g} of its frames there" if confirm else "not simulated"
        print(f"{out}: {_summary(code)}, snr {to_db(code.design_snr):.2f} dB: {verdict}")
    if gap and (rival := wanted.uncoded_rival(gap, code.payload_bytes)):
        print(f"At this gap, the code is no better than none: {rival}.", file=sys.stderr)


def _summary(code: Any) -> str:
    size = f"rate {code.true_rate:.3f}, {code.payload_bytes} bytes"
    return f"{size}, designed for gap {code.gap_db} dB"


def _tell(code: Any, tally: Any) -> None:
    if sys.stderr.isatty():
        lost = f"{tally.frame_errors} of {tally.frames} frames lost"
        print(f"{_summary(code)}: {lost}", file=sys.stderr)
