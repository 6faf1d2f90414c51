"""Running one frame of a sweep again, with the decoder's trace."""

from typing import Any, Self

from .. import blocks
from ..codes.streams import Symbols
from ..runtime import Block, Flowgraph
from ..support.errors import InputError
from .graph_problem import GraphProblem, draws_by_frame
from .problem import Problem


class _Steps(Block):
    def __enter__(self) -> Self:
        self.trace: Any = None
        return self

    def process(self, symbols: Symbols) -> None:
        self.trace = None if symbols.trace is None else symbols.trace[0]


def replay(problem: Problem, seed: int, frame: int) -> tuple[dict[str, Any], Any]:
    """The sinks' results for that frame alone, and its trace if the graph has a soft decoder."""
    assert isinstance(problem, GraphProblem)
    graph, steps = problem.instance(seed, frame, 1), _Steps()
    for block, name in graph.wiring.names.items():
        if hasattr(block, "seed") and not draws_by_frame(graph, block):
            raise InputError(f"'{name}' does not draw by frame number, so a frame cannot run alone")
    decoders = graph.blocks_of(blocks.SoftDecoder)[:1]
    for decoder in decoders:
        decoder.apply_settings({"trace": True})
    taps = (decoder >> steps for decoder in decoders)
    results = Flowgraph(*graph.chains, *taps, clock=graph.clock).run()
    return results, steps.trace if decoders else None
