"""From what a user asks to sweep, to a curve's checked problems."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ..code import Code
from ..errors import InputError
from ..runtime import Flowgraph
from .problem import NOISE_LEVELS, Problem, Subject, open_file


class Curve(NamedTuple):
    name: str
    key: str
    problems: list[Problem]


def plan_curve(
    subject: Subject, swept: str, values: Iterable[Any], params: Mapping[str, Any] | None
) -> Curve:
    """With no values, the curve's one point is the subject as it is."""
    source, implied = (subject, {}) if isinstance(subject, Flowgraph) else open_file(subject)
    params = dict(params or {})
    title = "flowgraph" if isinstance(source, Flowgraph) else source.path.stem
    if implied:
        title = (
            str(subject).strip().lower() if isinstance(subject, str) else repr(implied["profile"])
        )
        title = Path(str(subject)).name if title.endswith(".toml") else title
    key = Problem(source, implied | params).curve()
    problems = [Problem(source, implied | params, swept, value) for value in values]
    problems = problems or [Problem(source, implied | params)]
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


def label(value: Any) -> str:
    if isinstance(value, Code):
        return repr(value)
    return "" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)
