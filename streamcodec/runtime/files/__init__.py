"""Finding a flowgraph file, and giving it its parameters."""

from collections.abc import Container, Iterable, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

from ...support.errors import InputError, unknown
from ..graph import Flowgraph
from .python_flowgraph import PythonFlowgraph
from .yaml_document import parse_value
from .yaml_flowgraph import YamlFlowgraph


def shipped_flowgraphs() -> dict[str, Path]:
    folder = Path(str(files("streamcodec.flowgraphs")))
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


class FlowgraphFile:
    """A `.yaml` or `.py` file, or a shipped flowgraph's name, from which graphs can be built."""

    def __init__(self, name: str | Path) -> None:
        path, shipped = Path(name), shipped_flowgraphs()
        if not path.suffix and len(path.parts) == 1 and not path.is_file():
            if path.name.lower() not in shipped:
                raise unknown("flowgraph", name, shipped)
            path = shipped[path.name.lower()]
        if path.is_dir() or not path.exists():
            hint = f" The shipped one is called '{path.stem}'." if path.stem in shipped else ""
            raise InputError(f"{path}: no such flowgraph file.{hint}")
        self.path = path
        self._source = (PythonFlowgraph if path.suffix.lower() == ".py" else YamlFlowgraph)(path)
        self.defaults = self._source.defaults

    def own_files(self) -> dict[str, bytes]:
        """This file, and the Python files in its folder that it imports, by relative name."""
        names = [self.path.name, *sorted(self._source.imported)]
        return {name: (self.path.parent / name).read_bytes() for name in names}

    def build(self, params: Mapping[str, Any]) -> Flowgraph:
        for name in params:
            if name not in self.defaults:
                raise InputError(f"{self.path}: {unknown('parameter', name, self.defaults)}")
        graph = self._source.build(params)
        folder = self.path.absolute().parent
        graph.built_from += [folder / name for name in (self.path.name, *self._source.imported)]
        return graph

    def parse(self, assignments: Iterable[str]) -> dict[str, Any]:
        texts = [name for name, default in self.defaults.items() if isinstance(default, str)]
        return parse_assignments(assignments, texts)


def parse_assignments(assignments: Iterable[str], texts: Container[str] = ()) -> dict[str, Any]:
    """Read NAME=VALUE pairs. A value is YAML, but those of `texts` stay text unless in braces."""
    params = {}
    for assignment in assignments:
        name, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise InputError(f"--set takes NAME=VALUE, not '{assignment}'")
        params[name] = text if name in texts and not text.startswith("{") else parse_value(text)
    return params


def load_flowgraph(name: str | Path, /, **params: Any) -> Flowgraph:
    """The graph in a file, or the shipped one of that name, with some parameters changed."""
    return FlowgraphFile(name).build(params)
