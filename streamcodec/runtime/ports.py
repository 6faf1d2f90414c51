"""Reading a block's ports from the annotations of its `process` and its message handlers."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from ..support.errors import InputError
from .items import Item

Handler = TypeVar("Handler", bound=Callable[..., Any])

REAL = "real"  # in an `Annotated` type: the port takes no complex values
OUTPUT = "output"  # the name of a block's only one


def receives(port: str) -> Callable[[Handler], Handler]:
    """Make a method the handler of a message input. It gets each item as it comes."""

    if not isinstance(port, str):
        raise InputError('@receives takes the input\'s name, as in @receives("acks")')

    def mark(method: Handler) -> Handler:
        vars(method)["message_port"] = port
        return method

    return mark


@dataclass(frozen=True)
class Port:
    kinds: tuple[type[Item], ...]
    real: bool = False
    optional: bool = False
    iterable: bool = False  # an output that may be a plain tuple of items
    handler: str | None = None  # the method of a message input
    same_as: str | None = None  # the input whose type an output takes, through a shared TypeVar

    def __deepcopy__(self, _: Any) -> "Port":
        return self  # a sweep copies its graph for every piece

    def __str__(self) -> str:
        return "real " * self.real + " or ".join(kind.__name__ for kind in self.kinds)

    def shared_with(self, other: "Port") -> "Port":
        """The types that both allow."""
        own = [kind for kind in self.kinds if issubclass(kind, other.kinds)]
        narrower = [kind for kind in other.kinds if issubclass(kind, self.kinds)]
        return Port(tuple(dict.fromkeys(own + narrower)))


@dataclass(frozen=True)
class Ports:
    inputs: dict[str, Port]
    outputs: dict[str, Port]


def is_named_outputs(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, tuple) and hasattr(kind, "_fields")


def _leaves(annotation: Any) -> list[Any]:
    """The members of any unions and iterators."""
    origin, inner = get_origin(annotation), get_args(annotation)
    if is_named_outputs(origin):
        return [origin]
    if origin is tuple and ... not in inner:
        raise InputError(SEVERAL_OUTPUTS)
    return [origin, *(leaf for part in inner for leaf in _leaves(part))] if inner else [annotation]


SEVERAL_OUTPUTS = (
    "a plain tuple does not say where its parts go. For several outputs, return a NamedTuple with "
    "a field for each. For several items on one output, yield them."
)


def _port(annotation: Any) -> Port:
    leaves = []
    for leaf in _leaves(annotation):
        options = leaf.__constraints__ or [leaf.__bound__ or Item] if _is_variable(leaf) else [leaf]
        leaves += [inner for option in options for inner in _leaves(option)]
    kinds = [leaf for leaf in leaves if isinstance(leaf, type) and issubclass(leaf, Item)]
    return Port(
        tuple(dict.fromkeys(kinds)),
        REAL in leaves,
        iterable=any(kind in leaves for kind in (Iterable, Sequence, tuple)),
    )


def _is_variable(leaf: Any) -> bool:
    return isinstance(leaf, TypeVar)


def _ports_of_method(method: Callable[..., Any]) -> Ports:
    hints = get_type_hints(method, include_extras=True)
    parameters = list(inspect.signature(method).parameters.values())[1:]
    inputs = {
        p.name: replace(_port(hints.get(p.name)), optional=p.default is None) for p in parameters
    }
    returned = hints.get("return")
    named = next(filter(is_named_outputs, _leaves(returned)), None)
    annotations = get_type_hints(named, include_extras=True) if named else {OUTPUT: returned}
    outputs = {}
    for name, annotation in annotations.items() if returned is not type(None) else ():
        shared = list(filter(_is_variable, _leaves(annotation)))
        same_as = next((port for port in inputs if hints.get(port) in shared), None)
        outputs[name] = replace(_port(annotation), same_as=same_as)
    bare = [
        "its result (None for a sink)" if name == OUTPUT else f"'{name}'"
        for name, port in [*inputs.items(), *outputs.items()]
        if not port.kinds
    ]
    if bare:
        raise InputError(
            "it needs a stream type, such as Samples, as the annotation of " + " and of ".join(bare)
        )
    return Ports(inputs, outputs)


def methods_of(block: type) -> dict[str, Callable[..., Any]]:
    """Those that take or give items: `process` first, then the message handlers."""
    members = {name: value for base in block.__mro__[::-1] for name, value in vars(base).items()}
    handlers = {k: v for k, v in members.items() if inspect.isfunction(v) and _message_port(v)}
    return ({"process": members["process"]} if "process" in members else {}) | handlers


def _message_port(method: Callable[..., Any]) -> str | None:
    return vars(method).get("message_port")


@cache
def ports_of(block: type) -> Ports:
    if not (methods := methods_of(block)):
        raise InputError(f"{block.__name__} has no `process` method")
    inputs: dict[str, Port] = {}
    outputs: dict[str, Port] = {}
    for name, method in methods.items():
        try:
            own = _ports_of_method(method)
            if not (port := _message_port(method)):
                inputs |= own.inputs
            elif len(own.inputs) != 1 or port in inputs or port == name:
                raise InputError("a handler takes one item, on an input with a name of its own")
            else:
                inputs[port] = replace(*own.inputs.values(), handler=name)
            if outputs and own.outputs and list(outputs) != list(own.outputs):
                raise InputError("all of a block's methods must name the same outputs")
        except InputError as error:
            raise InputError(f"{method.__qualname__}: {error}") from None
        for key, output in own.outputs.items():
            known = outputs.setdefault(key, replace(output, same_as=None) if port else output)
            outputs[key] = replace(known, kinds=tuple(dict.fromkeys(known.kinds + output.kinds)))
    return Ports(inputs, outputs)
