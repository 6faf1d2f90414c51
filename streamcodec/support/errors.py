"""The errors that the command line reports without a traceback."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class StreamcodecError(Exception):
    exit_status = 1


class InputError(StreamcodecError, ValueError):
    """A wrong call, setting or file."""

    exit_status = 2


class DataLostError(StreamcodecError):
    """Some of the user's data did not arrive."""


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not one of `known`, with the nearest one as a suggestion."""
    by_lower = {option.lower(): option for option in known}
    near = get_close_matches(str(name).lower(), by_lower, n=1)
    if near:
        hint = f"Did you mean '{by_lower[near[0]]}'?"
    else:
        hint = f"Choose from: {', '.join(by_lower.values())}." if by_lower else "There are none."
    return InputError(f"unknown {kind} '{name}'. {hint}")


def describe_os_error(error: OSError) -> str:
    reason = error.strerror or str(error)
    return f"{error.filename}: {reason}" if error.filename else reason


@contextmanager
def blamed_on(name: object) -> Iterator[None]:
    """Give an OSError the name by which the user knows the file."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(name)) from None
