"""`streamcodec draw`."""

from typing import Annotated

import typer

from .options import Assignments, FlowgraphName


def draw(
    flowgraph: FlowgraphName,
    assignments: Assignments = None,
    graphviz: Annotated[bool, typer.Option("--graphviz", help="In place of Mermaid.")] = False,
) -> None:
    """Print a flowgraph as Mermaid or Graphviz."""
    from ..runtime.files import FlowgraphFile
    from ..views import diagrams as drawing

    file = FlowgraphFile(flowgraph)
    wiring = file.build(file.parse(assignments or ())).wiring
    print(drawing.graphviz(wiring) if graphviz else drawing.mermaid(wiring))
