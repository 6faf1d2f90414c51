"""The flowgraph."""

from collections.abc import Callable
from pathlib import Path

from ..cores import thread_count
from ..errors import InputError
from .block import Block
from .running import Results, run
from .wiring import Wiring


class Flowgraph:
    """Chains of blocks, checked at once. A block that stands in several makes a fork or a join.

    Flowgraph(source >> encoder >> channel >> decoder >> ber, source >> ber.reference).run()
    """

    def __init__(self, *chains: Block) -> None:
        if not chains or not all(isinstance(chain, Block) for chain in chains):
            raise InputError("a flowgraph is made of chains of blocks, as in source >> sink")
        self.chains, self.wiring = chains, Wiring(chains)
        self.built_from: list[Path] = []  # files that no sink may write over

    def run(
        self, threads: int | None = None, progress: Callable[[Results], None] | None = None
    ) -> Results:
        """Run to the end, and return each sink's result by name.

        `progress` gets the results so far, several times a second. A block's failure raises
        BlockError, and Ctrl-C or SIGTERM raises Interrupted. Both have the `results` so far.
        """
        return run(self.wiring, thread_count(threads), progress, self.built_from)
