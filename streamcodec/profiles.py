"""Finding the code that a user means: by name, or from its parameters."""

import json
import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any

from pydantic import PlainValidator

from .code import Code
from .errors import InputError, describe_os_error, unknown
from .modem.modes import modes
from .settings import fields_of

DEFAULT_PROFILE = "block-1"
FORMAT = 1
MOST_FILE_BYTES = 2**21


@cache
def _shipped() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("profiles.toml").read_text("utf-8"))


def profile_names() -> list[str]:
    return list(_shipped())


def is_profile(subject: object) -> bool:
    if not isinstance(subject, str | Path):
        return isinstance(subject, Code | Mapping)
    name = str(subject).strip().lower()
    return name in _shipped() or name in modes() or name.endswith(".toml")


def _read_file(path: Path) -> Code:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_FILE_BYTES + 1)
        if len(content) > MOST_FILE_BYTES:
            raise InputError(f"a profile file has at most {MOST_FILE_BYTES >> 20} MiB")
        table = {
            key.lower(): value for key, value in tomllib.loads(content.decode("utf-8-sig")).items()
        }
        if (version := table.pop("format", FORMAT)) != FORMAT:
            raise InputError(f"its format is {version}, and this release reads {FORMAT}")
        return resolve(table)
    except OSError as error:
        raise InputError(describe_os_error(error)) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from None


def profile_text(code: Code) -> str:
    """A profile file's content. Every parameter is written, so that no default matters."""
    values = {"format": FORMAT} | {name: getattr(code, name) for name in fields_of(Code)}
    return "".join(f"{k} = {json.dumps(v)}\n" for k, v in values.items() if v not in (None, ()))


def resolve(profile: object) -> Code:
    """The code for a profile's or a mode's name, a .toml file, or a mapping of parameters."""
    if isinstance(profile, Code):
        return profile
    if isinstance(profile, Mapping):
        return Code(**{str(name): value for name, value in profile.items()})
    if isinstance(profile, str | Path) and str(profile).lower().endswith(".toml"):
        return _read_file(Path(profile))
    if not isinstance(profile, str):
        raise InputError(f"a profile is a name or a code's parameters, not {profile!r:.60}")
    if (name := profile.strip().lower()) in _shipped():
        return Code(**_shipped()[name])
    if name in modes():
        return modes()[name].longest_burst.code
    raise unknown("profile", profile, _shipped())


Profile = Annotated[Code | str | Path | Mapping[str, Any], PlainValidator(resolve)]
