"""From what a user asks to sweep, to a curve's checked problems."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ..codes.profiles import CodeLike
from ..codes.sparc.code import Code
from ..runtime import Flowgraph
from ..support.errors import InputError
from ..theory.rows import NOISE_LEVELS
from .function_problem import FunctionProblem, Simulation
from .graph_problem import GraphProblem, open_file
from .problem import Problem

Subject = CodeLike | Flowgraph | Simulation


class Curve(NamedTuple):
    name: str
    key: str
    problems: list[Problem]


def plan_curve(
    subject: Subject, swept: str, values: Iterable[Any], params: Mapping[str, Any] | None
) -> Curve:
    """With no values, the curve's one point is the subject as it is."""
    params = dict(params or {})
    title, whole = _subject(subject, params)
    key = whole.curve()
    problems = [replace(whole, swept=swept, value=value) for value in values] or [whole]
    if overruled := {"seed", "frames", "ebn0" if swept in NOISE_LEVELS else swept, swept} & set(
        params
    ):
        raise InputError(f"the sweep itself sets '{overruled.pop()}'. See --seed and --max-frames.")
    if len({problem.key for problem in problems}) < len({label(p.value) for p in problems}):
        raise InputError(
            f"some values of '{swept}' give the same flowgraph. For seeds, use --seed."
        )
    name = " ".join([title, *(f"{name}={label(value)}" for name, value in params.items())])
    return Curve(name, key, problems)


def _subject(subject: Subject, params: dict[str, Any]) -> tuple[str, Problem]:
    """Its title, and the problem that sweeps nothing."""
    if isinstance(subject, Flowgraph):
        return "flowgraph", GraphProblem(source=subject, params=params)
    if callable(subject):
        title = getattr(subject, "__name__", "function")
        return title, FunctionProblem(function=subject, params=params)
    source, implied = open_file(subject)
    title = source.path.stem
    if implied:
        title = subject.strip().lower() if isinstance(subject, str) else repr(implied["profile"])
        title = Path(str(subject)).name if title.endswith(".toml") else title
    return title, GraphProblem(source=source, params=implied | params)


def label(value: Any) -> str:
    if isinstance(value, Code):
        return repr(value)
    return "" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)
