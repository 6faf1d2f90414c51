"""A flowgraph as text for Mermaid or Graphviz. Users' names and settings stay plain text."""

import html
import re
from collections.abc import Iterator

from ..runtime.block import Block
from ..runtime.wiring import Wiring
from ..support.settings import changed_from_default

_LONGEST_SETTING = 40
# An underscore is markup only at the edge of a word.
_MERMAID_MARKUP = re.compile(r"[^\w =.,/-]|(?<![^\W_])_|_(?![^\W_])")


def _lines(wiring: Wiring, block: Block) -> list[str]:
    settings = [f"{k} = {v}" for k, v in changed_from_default(block).items() if k != "name"]
    short = [s if len(s) <= _LONGEST_SETTING else s[:_LONGEST_SETTING] + "..." for s in settings]
    return [*dict.fromkeys([wiring.names[block], block.type_name()]), *short]


def _edges(wiring: Wiring) -> Iterator[tuple[int, int, str, bool]]:
    """The blocks at each end, a label, and whether it is a stream."""
    for target, connection in wiring.feeds.items():
        source = connection.source
        label = str(wiring.outputs[source.block][source.port].shared_with(connection.port))
        if source != source.block.netlist.exit:
            label += f" from {source.port}"
        if target not in target.block.netlist.entry:
            label += f" to {target.port}"
        ends = wiring.order.index(source.block), wiring.order.index(target.block)
        yield *ends, label, connection.is_stream


def mermaid(wiring: Wiring) -> str:
    def quoted(*lines: str) -> str:
        safe = (_MERMAID_MARKUP.sub(lambda found: f"#{ord(found[0])};", line) for line in lines)
        return '"' + "<br>".join(safe) + '"'

    nodes = [f"b{n}[{quoted(*_lines(wiring, block))}]" for n, block in enumerate(wiring.order)]
    edges = [
        f"b{start} {'-->' if stream else '-.->'}|{quoted(label)}| b{end}"
        for start, end, label, stream in _edges(wiring)
    ]
    return "\n    ".join(["flowchart LR", *nodes, *edges])


def graphviz(wiring: Wiring) -> str:
    def label(*lines: str) -> str:
        return "[label=<" + "<br/>".join(html.escape(line) for line in lines) + ">]"

    nodes = [f"b{n} {label(*_lines(wiring, block))}" for n, block in enumerate(wiring.order)]
    edges = [
        f"b{start} -> b{end} {label(text)}" + "[style=dashed, constraint=false]" * (not stream)
        for start, end, text, stream in _edges(wiring)
    ]
    return "\n    ".join(["digraph {", "rankdir=LR", "node [shape=box]", *nodes, *edges]) + "\n}"
