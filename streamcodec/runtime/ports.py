"""Reading a block's ports from the annotations of its `process`."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar, get_args, get_type_hints

from ..errors import InputError
from .items import Item

Kinds = tuple[type[Item], ...]


@dataclass(frozen=True)
class Port:
    kinds: Kinds
    optional: bool = False

    def __str__(self) -> str:
        return " or ".join(kind.__name__ for kind in self.kinds)

    def accepts(self, other: "Port") -> bool:
        return all(issubclass(kind, self.kinds) for kind in other.kinds)


@dataclass(frozen=True)
class Ports:
    inputs: dict[str, Port]
    output: Port | None
    same_as: str | None  # the input whose type the output takes, through a shared TypeVar


def _leaves(annotation: Any) -> list[Any]:
    """The members of any unions and iterators."""
    inner = get_args(annotation)
    return [leaf for part in inner for leaf in _leaves(part)] if inner else [annotation]


def _kinds(annotation: Any) -> Kinds:
    found: list[type[Item]] = []
    for leaf in _leaves(annotation):
        if isinstance(leaf, TypeVar):
            for option in leaf.__constraints__ or [leaf.__bound__ or Item]:
                found += _kinds(option)
        elif isinstance(leaf, type) and issubclass(leaf, Item):
            found.append(leaf)
    return tuple(found)


@cache
def ports_of(process: Callable[..., Any]) -> Ports:
    hints = get_type_hints(process)
    parameters = list(inspect.signature(process).parameters.values())[1:]
    inputs = {p.name: Port(_kinds(hints.get(p.name)), p.default is None) for p in parameters}
    bare = [f"'{name}'" for name, port in inputs.items() if not port.kinds]
    returned = hints.get("return")
    if returned is not type(None) and not _kinds(returned):
        bare.append("its result (None for a sink)")
    if bare:
        raise InputError(
            f"{process.__qualname__} needs a stream type, such as Samples, as the annotation of "
            + " and of ".join(bare)
        )
    shared = [leaf for leaf in _leaves(returned) if isinstance(leaf, TypeVar)]
    same_as = next((name for name in inputs if hints[name] in shared), None)
    return Ports(inputs, Port(_kinds(returned)) if _kinds(returned) else None, same_as)
