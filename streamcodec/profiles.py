"""Finding the code that a user means: by name, or from its parameters."""

import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Annotated, Any

from pydantic import PlainValidator

from .code import Code
from .errors import InputError, unknown
from .modem.modes import modes

DEFAULT_PROFILE = "block-1"


@cache
def _shipped() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("profiles.toml").read_text("utf-8"))


def profile_names() -> list[str]:
    return list(_shipped())


def resolve(profile: object) -> Code:
    """The code for a shipped profile's or a mode's name, or a mapping of parameters."""
    if isinstance(profile, Code):
        return profile
    if isinstance(profile, Mapping):
        return Code(**{str(name): value for name, value in profile.items()})
    if not isinstance(profile, str):
        raise InputError(f"a profile is a name or a code's parameters, not {profile!r:.60}")
    if (name := profile.strip().lower()) in _shipped():
        return Code(**_shipped()[name])
    if name in modes():
        return modes()[name].longest_burst.code
    raise unknown("profile", profile, _shipped())


Profile = Annotated[Code | str | Mapping[str, Any], PlainValidator(resolve)]
