"""Showing results on standard output, and progress on standard error."""

import dataclasses
import json
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TextIO

Results = Mapping[str, Any]


def results_text(results: Results) -> str:
    width = max(map(len, results), default=0) + 2
    return "\n".join(
        f"{name + ':':<{width}}" + str(record).replace("\n", "\n" + " " * width)
        for name, record in results.items()
    )


def _jsonable(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {name: field for name, field in vars(value).items() if name[0] != "_"}
    return value.tolist() if hasattr(value, "tolist") else str(value)


def print_results(results: Results, as_json: bool, file: TextIO | None = None) -> None:
    if text := json.dumps(results, default=_jsonable) if as_json else results_text(results):
        print(text, file=file, flush=True)


@contextmanager
def live_text() -> Iterator[Callable[[str], None] | None]:
    """A function that redraws some text in place, or None if there is no terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    console = Console(stderr=True)
    with Live(console=console, transient=True, auto_refresh=False, redirect_stdout=False) as live:
        yield lambda text: live.update(Text(text, no_wrap=True), refresh=True)
