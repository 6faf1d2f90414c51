"""The command line. Each command imports what it needs when it runs, to keep `--help` quick."""

import os
import sys
from contextlib import suppress
from typing import NoReturn

import typer

from ..errors import InputError, StreamcodecError, describe_os_error
from . import ber, companion, design, draw, figures, listing, loopback, run, sound, transcode

app = typer.Typer(
    help="A streaming codec built on sparse superposition codes.",
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _command in (
    run.run,
    transcode.encode,
    transcode.decode,
    sound.send,
    sound.receive,
    loopback.loopback,
    ber.ber,
    ber.plot,
    design.design,
    figures.figures,
    draw.draw,
    companion.companion,
    listing.profiles,
    listing.modes,
    listing.blocks,
    listing.devices,
):
    app.command()(_command)


def main() -> NoReturn:
    status = 0
    try:
        app()
    except SystemExit as done:
        status = int(done.code or 0)
    except StreamcodecError as error:
        status = _complain(str(error), error.exit_status)
    except OSError as error:
        status = _complain(describe_os_error(error), InputError.exit_status)
    except MemoryError:
        status = _complain("out of memory", StreamcodecError.exit_status)
    with suppress(BrokenPipeError):
        sys.stdout.flush()
    if status:
        # After a stop or a failure, a thread may still be in a kernel that shutdown would unload.
        os._exit(status)
    sys.exit()


def _complain(message: str, status: int) -> int:
    print(f"streamcodec: {message}", file=sys.stderr, flush=True)
    return status
