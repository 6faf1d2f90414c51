"""Options that several commands share."""

from typing import Annotated

import typer

Json = Annotated[bool, typer.Option("--json", help="Print the results as one JSON object.")]
Threads = Annotated[int | None, typer.Option(help="Decoder threads. [default: every core]")]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Change a flowgraph's parameter. Repeatable."),
]
ModeOption = Annotated[str, typer.Option("--mode", help="See `streamcodec modes`.")]
Device = Annotated[
    str | None, typer.Option(help="An index or part of a name. See `streamcodec devices`.")
]
SampleRate = Annotated[
    int | None, typer.Option(help="The sound card's. [default: 48000 if it can]")
]
FlowgraphName = Annotated[
    str, typer.Argument(help="A .yaml or .py file, or a shipped one such as awgn.")
]
