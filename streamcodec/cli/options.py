"""Options that several commands share."""

from typing import Annotated

import typer

Json = Annotated[bool, typer.Option("--json", help="Print the results as one JSON object.")]
Threads = Annotated[int | None, typer.Option(help="Decoder threads. [default: every core]")]
ProfileName = Annotated[str, typer.Option("--profile", help="See `streamcodec profiles`.")]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Change a flowgraph's parameter. Repeatable."),
]
