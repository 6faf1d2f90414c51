"""Building a flowgraph from a YAML file. Nothing in the file is ever evaluated."""

import operator
from collections.abc import Mapping
from functools import reduce
from pathlib import Path
from string import Template
from typing import Any

from ..errors import InputError, unknown
from .block import Block, Chain, Inlet, links_of
from .graph import Flowgraph
from .python_flowgraph import import_file
from .registry import blocks_among, installed_blocks
from .wiring import WiringError
from .yaml_document import read_document

MOST_BLOCKS = 256
MOST_TEXT = 4096

_SECTIONS: dict[str, type] = {"imports": list, "params": dict, "blocks": dict, "connect": list}


class YamlFlowgraph:
    def __init__(self, path: Path) -> None:
        self._document = document = read_document(path)
        if not isinstance(document.data, dict):
            raise document.error("a flowgraph file needs the sections `blocks:` and `connect:`")
        self._keys: dict[str, str] = {}  # each section's name as the file spells it
        self._sections = {name: kind() for name, kind in _SECTIONS.items()}
        for key, content in document.data.items():
            with document.at(key):
                self._read_section(key, content)
        for name in "blocks", "connect":
            if not self._sections[name]:
                raise document.error(f"the section `{name}:` is missing or empty")
        if len(self._sections["blocks"]) > MOST_BLOCKS:
            raise document.error(f"at most {MOST_BLOCKS} blocks", self._keys["blocks"])
        self.defaults: dict[str, Any] = self._sections["params"]
        self._types = dict(installed_blocks())
        self.imported: set[str] = set()
        for index, name in enumerate(self._sections["imports"]):
            with document.at(self._keys["imports"], index):
                self._import(path.parent, str(name))

    def _import(self, folder: Path, name: str) -> None:
        file = folder / name
        if file.name != name or file.suffix != ".py" or not file.is_file():
            raise InputError(f"'{name}' should be a .py file in the same folder as this one")
        module = import_file(file, self.imported)
        self._types |= blocks_among(vars(module).values())
        self.imported.add(name)

    def build(self, params: Mapping[str, Any]) -> Flowgraph:
        values = self.defaults | dict(params)
        document, blocks_key, connect_key = (
            self._document,
            self._keys["blocks"],
            self._keys["connect"],
        )
        blocks: dict[str, Block] = {}
        for name, entry in self._sections["blocks"].items():
            with document.at(blocks_key, name):
                if isinstance(entry, str) and ">>" in entry:
                    blocks[name] = _chain(entry, blocks)
                else:
                    blocks[name] = self._block(name, entry, values)
        chains = []
        for index, text in enumerate(self._sections["connect"]):
            with document.at(connect_key, index):
                chains.append(_chain(text, blocks))
        try:
            return Flowgraph(*chains, *blocks.values())
        except WiringError as error:
            if error.chain is not None and error.chain < len(chains):
                raise document.error(str(error), connect_key, error.chain) from None
            owners = (name for name, block in blocks.items() if error.block in _members(block))
            raise document.error(str(error), blocks_key, next(owners)) from None

    def _read_section(self, key: str, content: Any) -> None:
        name = key.lower()
        if name not in _SECTIONS:
            raise unknown("section", key, _SECTIONS)
        if self._keys.setdefault(name, key) != key:
            raise InputError(f"the section `{name}:` is given twice")
        if _SECTIONS[name] is list and isinstance(content, str):
            content = [content]
        if content is not None:
            if not isinstance(content, _SECTIONS[name]):
                forms = {"connect": "- a >> b", "imports": "- my_blocks.py"}
                raise InputError(f"`{key}:` takes lines like `{forms.get(name, 'name: value')}`")
            self._sections[name] = content

    def _block(self, name: str, entry: Any, values: Mapping[str, Any]) -> Block:
        location = self._keys["blocks"], name
        given_whole = isinstance(entry, str)
        settings = _substitute(entry, values) if given_whole else entry
        settings = {"type": settings} if isinstance(settings, str) else settings
        keys = (
            [key for key in settings if key.lower() == "type"] if isinstance(settings, dict) else []
        )
        if len(keys) != 1:
            raise InputError(f"block '{name}' needs one type, as in `{name}: {{type: gain}}`")
        filled = {}
        for key, value in settings.items():
            with self._document.at(*location, key):
                filled[key] = value if given_whole else _substitute(value, values)
        with self._document.at(*location, keys[0]):
            kind = str(filled.pop(keys[0]))
            if not (block_type := self._types.get(kind.lower())):
                raise unknown("block type", kind, self._types)
        try:
            return block_type(**filled | {"name": name})
        except InputError as error:
            path = getattr(error, "path", ())
            raise self._document.error(f"block '{name}': {error}", *location, *path) from None


def _members(block: Block) -> list[Block]:
    return [link.block for link in links_of(block)]


def _substitute(value: Any, params: Mapping[str, Any]) -> Any:
    """Replace $name: by the parameter itself if it is the whole value, otherwise by its text."""
    if isinstance(value, dict):
        return {key: _substitute(inner, params) for key, inner in value.items()}
    if isinstance(value, list):
        return [_substitute(inner, params) for inner in value]
    if not isinstance(value, str) or "$" not in value:
        return value
    template = Template(value)
    names = template.get_identifiers()
    for name in names:
        if name not in params:
            raise unknown("parameter", name, params)
        if value in (f"${name}", f"${{{name}}}"):
            return params[name]
    longest = max((len(str(params[name])) for name in names), default=0)
    if len(value) + value.count("$") * longest > MOST_TEXT:
        raise InputError(f"text with parameters in it has at most {MOST_TEXT} characters")
    return template.safe_substitute(params)


def _chain(text: Any, blocks: Mapping[str, Block]) -> Chain:
    words = [word.strip() for word in text.split(">>")] if isinstance(text, str) else []
    if len(words) < 2 or not all(words):
        raise InputError(f"a connection reads `a >> b >> c`, not {text!r:.60}")
    parts: list[Block | Inlet] = []
    length = 0
    for word in words:
        name, _, port = (word, "", "") if word in blocks else word.partition(".")
        if name not in blocks:
            raise unknown("block", name, blocks)
        if port and not parts:
            raise InputError(
                f"'{word}' is an input. A connection starts at a block: `{name} >> ...`"
            )
        parts.append(blocks[name].inlet(port) if port else blocks[name])
        length += len(links_of(parts[-1]))
        if length > MOST_BLOCKS:
            raise InputError(f"a connection has at most {MOST_BLOCKS} blocks")
    chain: Chain = reduce(operator.rshift, parts)  # type: ignore[assignment]
    return chain
