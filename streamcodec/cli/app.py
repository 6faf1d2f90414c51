"""The list of commands. Each imports what it needs when it runs, to keep `--help` quick."""

from typing import Annotated

import typer

from . import ber, companion, design, draw, figures, listing, loopback, plot, run, sound, transcode
from .startup import with_libraries_loaded

app = typer.Typer(
    help="A streaming codec built on sparse superposition codes.",
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("streamcodec", version("streamcodec"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


for _command in (
    run.run,
    transcode.encode,
    transcode.decode,
    sound.send,
    sound.receive,
    loopback.loopback,
    ber.ber,
    plot.plot,
    design.design,
    figures.figures,
    draw.draw,
    listing.blocks,
):
    app.command()(with_libraries_loaded(_command))
for _light in (
    companion.companion,
    listing.profiles,
    listing.modes,
    listing.devices,
):
    app.command()(_light)
