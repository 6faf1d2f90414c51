"""Describing a block from its docstring, ports and fields."""

import inspect
import json
from collections.abc import Mapping
from typing import Literal, get_args, get_origin

from ..runtime.block import Block, Chain
from ..runtime.ports import OUTPUT
from ..support.settings import fields_of, is_fixed


def description(block: type[Block]) -> str:
    return inspect.cleandoc(block.__doc__ or "")


def summary(block: type[Block]) -> str:
    return description(block).split("\n\n")[0].replace("\n", " ")


def signature(block: type[Block]) -> str:
    if issubclass(block, Chain):
        return "A chain of other blocks."
    ports = block.ports()
    inputs = [
        f"{name} ({port}{', as messages' * bool(port.handler)}{', optional' * port.optional})"
        for name, port in ports.inputs.items()
    ]
    kinds = {k: f"the same as {p.same_as}" if p.same_as else p for k, p in ports.outputs.items()}
    outputs = [f"{kind}" if name == OUTPUT else f"{name} ({kind})" for name, kind in kinds.items()]
    return f"In: {', '.join(inputs) or 'nothing'}. Out: {', '.join(outputs) or 'nothing'}."


def settings(block: type[Block]) -> list[tuple[str, str, str]]:
    """Each setting's name, default and meaning."""
    rows = []
    for name, field in fields_of(block).items():
        default = json.dumps(field.default, default=str).strip('"')
        about = field.description or ""
        if get_origin(field.annotation) is Literal:
            about += f": {', '.join(map(str, get_args(field.annotation)))}"
        if is_fixed(block, name):
            about += " (fixed)"
        if name != "name":
            rows.append((name, "required" if field.is_required() else default, about))
    return rows


def markdown(blocks: Mapping[str, type[Block]]) -> str:
    parts = [
        "# Blocks",
        "`streamcodec blocks --markdown` writes this page. In Python, `bit_source` is\n"
        "`streamcodec.blocks.BitSource`, and so on. Every block also takes a `name`. A setting\n"
        "that is marked as fixed cannot [change while the graph runs](steering.md).",
    ]
    for name, block in blocks.items():
        parts += [f"## {name}", description(block), signature(block)]
        if rows := [
            f"| `{key}` | {default} | {about} |" for key, default, about in settings(block)
        ]:
            parts.append(
                "\n".join(["| setting | default | meaning |", "| --- | --- | --- |", *rows])
            )
    return "\n\n".join(parts)
