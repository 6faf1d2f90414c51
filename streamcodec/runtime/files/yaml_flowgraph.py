"""Building a flowgraph from a YAML file. Nothing in the file is ever evaluated."""

import operator
from collections.abc import Mapping
from functools import reduce
from pathlib import Path
from string import Template
from typing import Any

from ...support.errors import InputError, unknown
from ..block import Block, Chain
from ..clock import CLOCKS
from ..graph import Flowgraph
from ..registry import blocks_among, find_block, installed_blocks
from ..wiring import WiringError
from .python_flowgraph import import_file
from .yaml_document import read_document

MOST_BLOCKS = 256
MOST_MENTIONS = 2048  # of blocks, in all connections
MOST_TEXT = 4096

_SECTIONS: dict[str, type] = {
    "imports": list,
    "params": dict,
    "clock": str,
    "blocks": dict,
    "connect": list,
}
_CHAIN_KEYS = "connect", "inputs", "outputs"


class _Blocks(dict[str, Block]):
    mentions = 0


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
        self._types: dict[str, type[Block]] = {}  # from the imports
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
        blocks = _Blocks()
        for name, entry in self._sections["blocks"].items():
            with document.at(blocks_key, name):
                if isinstance(entry, str) and ">>" in entry:
                    blocks[name] = _chain(entry, blocks)
                elif _is_chain_with_ports(entry):
                    blocks[name] = self._chain_with_ports(name, entry, blocks)
                else:
                    blocks[name] = self._block(name, entry, values)
        chains = []
        for index, text in enumerate(self._sections["connect"]):
            with document.at(connect_key, index):
                chains.append(_chain(text, blocks))
        with document.at(self._keys.get("clock", "")):
            clock = str(_substitute(self._sections["clock"] or "real", values))
            if clock.lower() not in CLOCKS:
                raise unknown("clock", clock, CLOCKS)
        try:
            return Flowgraph(*chains, *blocks.values(), clock=clock)
        except WiringError as error:
            if error.chain is not None and error.chain < len(chains):
                raise document.error(str(error), connect_key, error.chain) from None
            owners = (name for name, block in blocks.items() if error.block in block.netlist.blocks)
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
                forms = {"connect": "- a >> b", "imports": "- my_blocks.py", "clock": "simulated"}
                raise InputError(f"`{key}:` takes lines like `{forms.get(name, 'name: value')}`")
            self._sections[name] = content

    def _chain_with_ports(self, name: str, entry: Any, blocks: _Blocks) -> Chain:
        parts: dict[str, Any] = {}
        for key, content in entry.items():
            with self._document.at(self._keys["blocks"], name, key):
                if (kind := key.lower()) not in _CHAIN_KEYS:
                    raise unknown("part of a chain", key, _CHAIN_KEYS)
                if kind == "connect":
                    parts[kind] = [_chain(text, blocks) for text in _listed(content)]
                elif not isinstance(content, dict):
                    raise InputError(f"`{key}:` takes lines like `port: block`")
                elif kind == "inputs":
                    parts[kind] = {
                        port: [_part(word, blocks, "inputs") for word in _listed(words)]
                        for port, words in content.items()
                    }
                else:
                    parts[kind] = {k: _part(v, blocks, "outputs") for k, v in content.items()}
        return Chain.of(*parts.pop("connect", ()), **parts)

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
            if not (block_type := self._types.get(kind.lower()) or find_block(kind.lower())):
                raise unknown("block type", kind, installed_blocks() | self._types)
        try:
            return block_type(**filled | {"name": name})
        except InputError as error:
            path = getattr(error, "path", ())
            raise self._document.error(f"block '{name}': {error}", *location, *path) from None


def _is_chain_with_ports(entry: Any) -> bool:
    keys = {key.lower() for key in entry} if isinstance(entry, dict) else set()
    return "type" not in keys and not keys.isdisjoint(_CHAIN_KEYS)


def _listed(content: Any) -> list[Any]:
    return content if isinstance(content, list) else [content]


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


def _part(word: Any, blocks: _Blocks, side: str = "") -> Block:
    """`block` or `block.port`. The port must be among the `side`, if that is given."""
    blocks.mentions += 1
    if blocks.mentions > MOST_MENTIONS:
        raise InputError(f"a flowgraph's connections name blocks at most {MOST_MENTIONS} times")
    word = str(word).strip()
    name, _, port = (word, "", "") if word in blocks else word.partition(".")
    if name not in blocks:
        raise unknown("block", name, blocks)
    part = blocks[name].at_port(port) if port else blocks[name]
    if port and side and port not in getattr(part.netlist, side):
        kind, other = ("input", "output") if side == "outputs" else ("output", "input")
        raise InputError(f"'{word}' is an {kind}, where an {other} or just `{name}` is needed")
    return part


def _chain(text: Any, blocks: _Blocks) -> Block:
    words = [word.strip() for word in text.split(">>")] if isinstance(text, str) else []
    if len(words) < 2 or not all(words):
        raise InputError(f"a connection reads `a >> b >> c`, not {text!r:.60}")
    if len(words) > MOST_BLOCKS:
        raise InputError(f"a connection has at most {MOST_BLOCKS} blocks")
    sides = "outputs", *[""] * (len(words) - 2), "inputs"
    parts = (_part(word, blocks, side) for word, side in zip(words, sides, strict=True))
    return reduce(operator.rshift, parts)
