"""The flowgraph."""

from pathlib import Path
from typing import TypeVar

from ..support.cores import thread_count
from ..support.errors import InputError, unknown
from .block import Block
from .clock import CLOCKS
from .failures import Results
from .running import Progress, Run
from .wiring import Wiring

Kind = TypeVar("Kind", bound=Block)


class Flowgraph:
    """Chains of blocks, checked at once. A block that stands in several makes a fork or a join.

    Flowgraph(source >> encoder >> channel >> decoder >> ber, source >> ber.reference).run()

    Timers and throttles run on the `clock`, which is "real" or "simulated".
    """

    def __init__(self, *chains: Block, clock: str = "real") -> None:
        if not chains or not all(isinstance(chain, Block) for chain in chains):
            raise InputError("a flowgraph is made of chains of blocks, as in source >> sink")
        self.chains, self.clock = chains, str(clock).lower()
        if self.clock not in CLOCKS:
            raise unknown("clock", clock, CLOCKS)
        self.wiring = Wiring(chains)
        self.built_from: list[Path] = []  # files that no sink may write over

    def blocks_of(self, kind: type[Kind]) -> list[Kind]:
        return [block for block in self.wiring.order if isinstance(block, kind)]

    def start(self, threads: int | None = None) -> Run:
        """Open every block, and run in the background. The handle steers and stops the graph."""
        return self._prepare(threads)._in_background()

    def run(self, threads: int | None = None, progress: Progress | None = None) -> Results:
        """Run to the end, and return each sink's result by name.

        `progress` gets the results so far, several times a second. A block's failure raises
        BlockError, and Ctrl-C or SIGTERM raises Interrupted. Both have the `results` so far.
        """
        run = self._prepare(threads)
        run._live(progress)
        return run.wait()

    def _prepare(self, threads: int | None) -> Run:
        return Run(self.wiring, thread_count(threads), CLOCKS[self.clock](), self.built_from)
