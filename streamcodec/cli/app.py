"""The list of commands. Each imports what it needs when it runs, to keep `--help` quick."""

import typer

from . import ber, companion, design, draw, figures, listing, loopback, plot, run, sound, transcode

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
    plot.plot,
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
