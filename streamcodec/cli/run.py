"""`streamcodec run`."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import typer

from ..views.watch import watch_text
from .display import Results, live_text, print_results, results_text
from .options import Assignments, FlowgraphName, Json, Threads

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

    file = FlowgraphFile(flowgraph)
    graph = file.build(file.parse(assignments or ()))

    def report(results: Results) -> None:
        if streams := _free_streams(graph):
            print_results(results, as_json, streams[0])

    results = run_graph(graph, threads, report, watch)
    report(results)
    if any(isinstance(record, Overruns) and record.overruns for record in results.values()):
        raise typer.Exit(1)


def _free_streams(graph: "Flowgraph") -> list[TextIO]:
    """Those of standard output and error in which text would not end up among a sink's data."""
    from ..io.names import STDERR, STDOUT, destination, leads_to

    sinks = [block for block, output in graph.wiring.outputs.items() if not output]
    # A sink may claim more files than its `path`, and a user's own may claim none.
    claimed = {file for sink in sinks for file, written in sink.place.files.items() if written}
    named = [getattr(sink, "path", None) for sink in sinks]
    paths = [Path(path) for path in named if isinstance(path, str | Path)]
    return [
        stream
        for number, stream in ((STDOUT, sys.stdout), (STDERR, sys.stderr))
        if destination(number) not in claimed and not any(leads_to(path, number) for path in paths)
    ]


def run_graph(
    graph: "Flowgraph",
    threads: int | None,
    on_interrupt: Callable[[Results], Any] | None = None,
    watch: bool = False,
) -> Results:
    """Run with live figures on a terminal. A signal gives the shell's usual exit status."""
    from ..runtime import Interrupted
    from ..support.stopwatch import run_time

    began = run_time()

    def table() -> str:
        return watch_text(graph.wiring, run_time() - began) + "\n\n" if watch else ""

    try:
        with live_text() as show:
            try:
                return graph.run(
                    threads, show and (lambda results: show(table() + results_text(results)))
                )
            finally:
                if watch and sys.stderr in _free_streams(graph):
                    print(table(), end="", file=sys.stderr)
    except Interrupted as stop:
        if on_interrupt:
            on_interrupt(stop.results)
        raise typer.Exit(128 + stop.signal_number) from None


def run_shipped(name: str, threads: int | None = None, /, **params: Any) -> Results:
    """Run the flowgraph behind a command, whose user has not heard of its blocks."""
    from ..runtime import BlockError
    from ..runtime.files import load_flowgraph, shipped_flowgraphs
    from ..runtime.files.yaml_document import FileError

    try:
        return run_graph(load_flowgraph(shipped_flowgraphs()[name], **params), threads)
    except (BlockError, FileError) as error:
        error.args = (error.reason,)
        raise
