"""A YAML file as plain data that remembers its line numbers."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq, TaggedScalar
from ruamel.yaml.error import YAMLError
from ruamel.yaml.scalarbool import ScalarBoolean

from ...support.errors import InputError

MOST_BYTES = 2**18
MOST_VALUES = 100_000  # after aliases are expanded
MOST_DEPTH = 16

Location = tuple[str | int, ...]


class FileError(InputError):
    """A mistake whose message already names the file and the line."""

    @property
    def reason(self) -> str:
        """The mistake alone, for a user who did not write the file."""
        return str(self.__context__ or self)


@lru_cache(8)  # a program may load one file for every value of a parameter
def _parsed(content: bytes) -> Any:
    parser = YAML()
    parser.max_depth = 2 * MOST_DEPTH
    return parser.load(content)


def parse_value(text: str) -> Any:
    """A value typed on the command line."""
    return Document(text.encode(), repr(text)).data


def read_document(path: Path) -> "Document":
    with path.open("rb") as file:
        return Document(file.read(MOST_BYTES + 1), str(path))


class Document:
    def __init__(self, content: bytes, name: str) -> None:
        self._name = name
        self._lines: dict[Location, int] = {(): 1}
        if len(content) > MOST_BYTES:
            raise FileError(f"{name}: a flowgraph file has at most {MOST_BYTES // 1024} KiB")
        try:
            parsed = _parsed(content)
        except (YAMLError, ValueError, TypeError, KeyError) as error:
            mark = getattr(error, "problem_mark", None)
            problem = getattr(error, "problem", None) or str(error).splitlines()[0]
            if "'\\t'" in problem:
                problem = "a tab; indent with spaces"
            line = f":{mark.line + 1}" if mark else ""
            raise FileError(f"{name}{line}: not valid YAML: {problem}") from None
        self.data = self._plain(parsed, ())

    @contextmanager
    def at(self, *location: str | int) -> Iterator[None]:
        """Put the file and line in front of any InputError raised inside."""
        try:
            yield
        except FileError:
            raise
        except InputError as error:
            raise self.error(str(error), *location, *getattr(error, "path", ())) from None

    def error(self, message: str, *location: str | int) -> FileError:
        while location not in self._lines:
            location = location[:-1]
        return FileError(f"{self._name}:{self._lines[location]}: {message}")

    def _plain(self, node: Any, location: Location) -> Any:
        if len(self._lines) > MOST_VALUES or len(location) > MOST_DEPTH:
            limits = f"{MOST_VALUES} values, nested {MOST_DEPTH} deep"
            raise self.error(f"a flowgraph file has at most {limits}", *location)
        if isinstance(node, TaggedScalar):
            raise self.error(f"tags such as {node.tag} are not allowed", *location)
        if isinstance(node, CommentedMap):
            return {str(key): self._child(node, key, (*location, str(key))) for key in node}
        if isinstance(node, CommentedSeq):
            return [self._child(node, index, (*location, index)) for index in range(len(node))]
        if isinstance(node, bool | ScalarBoolean):
            return bool(node)
        return next((kind(node) for kind in (int, float, str) if isinstance(node, kind)), node)

    def _child(self, parent: Any, key: Any, location: Location) -> Any:
        place = (parent.lc.data or {}).get(key)
        self._lines[location] = place[0] + 1 if place else self._lines[location[:-1]]
        return self._plain(parent[key], location)
