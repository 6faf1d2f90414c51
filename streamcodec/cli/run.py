"""`streamcodec run`."""

import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .display import Results, live_text, print_results, results_text
from .options import Assignments, FlowgraphName, Json, Threads
from .watch import watch_text

if TYPE_CHECKING:
    from ..runtime import Flowgraph


def run(
    flowgraph: FlowgraphName,
    assignments: Assignments = None,
    as_json: Json = False,
    threads: Threads = None,
    watch: Annotated[
        bool, typer.Option("--watch", help="Show each block's speed and share of the time.")
    ] = False,
) -> None:
    """Run a flowgraph and print its sinks' results."""
    from ..runtime.files import FlowgraphFile
    from ..runtime.live import Overruns
    from ..storage.byteio import PIPE

    file = FlowgraphFile(flowgraph)
    graph = file.build(file.parse(assignments or ()))
    sinks = [block for block, output in graph.wiring.outputs.items() if not output]
    # Text must not end up among a sink's data.
    piped = any(getattr(sink, "path", None) == PIPE for sink in sinks)

    def report(results: Results) -> None:
        print_results(results, as_json, sys.stderr if piped else sys.stdout)

    results = run_graph(graph, threads, report, watch)
    report(results)
    if any(isinstance(record, Overruns) and record.overruns for record in results.values()):
        raise typer.Exit(1)


def run_graph(
    graph: "Flowgraph",
    threads: int | None,
    on_interrupt: Callable[[Results], Any] | None = None,
    watch: bool = False,
) -> Results:
    """Run with live figures on a terminal. A signal gives the shell's usual exit status."""
    from ..runtime import Interrupted

    began = time.monotonic()

    def table() -> str:
        return watch_text(graph.wiring, time.monotonic() - began) + "\n\n" if watch else ""

    try:
        with live_text() as show:
            try:
                return graph.run(
                    threads, show and (lambda results: show(table() + results_text(results)))
                )
            finally:
                print(table(), end="", file=sys.stderr)
    except Interrupted as stop:
        if on_interrupt:
            on_interrupt(stop.results)
        raise typer.Exit(128 + stop.signal_number) from None


def run_shipped(name: str, threads: int | None = None, /, **params: Any) -> Results:
    """Run the flowgraph behind a command, whose user has not heard of its blocks."""
    from ..runtime import BlockError
    from ..runtime.files import load_flowgraph, shipped_flowgraphs
    from ..runtime.yaml_document import FileError

    try:
        return run_graph(load_flowgraph(shipped_flowgraphs()[name], **params), threads)
    except (BlockError, FileError) as error:
        error.args = (error.reason,)
        raise
