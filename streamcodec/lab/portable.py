"""Taking a problem to a cluster's worker."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ..runtime import Flowgraph
from ..runtime.files import FlowgraphFile
from ..support.errors import InputError
from .graph_problem import GraphProblem
from .problem import Outcome, Problem

_unpacked: dict[str, tuple[Problem, tempfile.TemporaryDirectory[str]]] = {}


class PortableProblem(NamedTuple):
    """A problem with the text of its files, for a machine that does not have them."""

    key: str
    outside: dict[str, str]
    main_file: str
    files: dict[str, bytes]
    params: Mapping[str, Any]
    swept: str
    value: Any

    def run(self, seed: int, first_frame: int, frames: int) -> Outcome:
        if not (found := _unpacked.get(self.key)):
            folder = tempfile.TemporaryDirectory()
            for name, content in self.files.items():
                Path(folder.name, name).parent.mkdir(parents=True, exist_ok=True)
                Path(folder.name, name).write_bytes(content)
            file = FlowgraphFile(Path(folder.name, self.main_file))
            problem = GraphProblem(
                source=file, params=self.params, swept=self.swept, value=self.value
            )
            for name, digest in problem.identity.outside.items():
                if self.outside.get(name, digest) != digest:
                    raise InputError(f"a worker has another version of {name}")
            found = _unpacked[self.key] = problem, folder
        return found[0].run(seed, first_frame, frames)


def portable(problem: Problem) -> PortableProblem | Problem:
    if not isinstance(problem, GraphProblem):
        return problem  # a function travels by Dask's own means
    if isinstance(problem.source, Flowgraph):
        raise InputError("a cluster needs a profile or a flowgraph file, not a Flowgraph object")
    name = problem.source.path.name
    return PortableProblem(
        problem.key,
        problem.identity.outside,
        name,
        problem.files,
        problem.params,
        problem.swept,
        problem.value,
    )
