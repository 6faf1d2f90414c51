"""Finding the code that a user means: by name, or from its parameters."""

import json
import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any

from pydantic import PlainValidator

from ..support.errors import InputError, describe_os_error, unknown
from .interface import FrameCode
from .sparc.code import NEEDS, Code

DEFAULT_PROFILE = "block-1"
FORMAT = 1
MOST_FILE_BYTES = 2**21

_files_read: set[Path] = set()


@cache
def _shipped() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("profiles.toml").read_text("utf-8"))


def profile_names() -> list[str]:
    return list(_shipped())


def is_profile(subject: object) -> bool:
    if not isinstance(subject, str | Path):
        return isinstance(subject, Code | Mapping)
    name = str(subject).strip().lower()
    return name in _shipped() or name.endswith(".toml")


def files_read() -> list[Path]:
    """The profile files that this process has read, since a code does not know its origin."""
    return list(_files_read)


def _read_file(path: Path) -> Code:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_FILE_BYTES + 1)
        _files_read.add(path.absolute())
        if len(content) > MOST_FILE_BYTES:
            raise InputError(f"a profile file has at most {MOST_FILE_BYTES >> 20} MiB")
        return code_from_table(tomllib.loads("\n".join(content.decode("utf-8-sig").splitlines())))
    except OSError as error:
        raise InputError(describe_os_error(error)) from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not TOML: {error}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from None


def code_from_table(table: object) -> Code:
    """From parameters that were stored, with the version of their format."""
    if not isinstance(table, dict):
        raise InputError("a code is a table of parameters")
    for version in (value for key, value in table.items() if key.lower() == "format"):
        if version not in (FORMAT, str(FORMAT)):
            raise InputError(f"its format is {version!r:.20}, and this release reads {FORMAT}")
    table = {key: value for key, value in table.items() if key.lower() != "format"}
    if NEEDS.keys() - map(str.lower, table):
        return Code(**table)

    class Stored(Code, frozen=True):
        """No code uses all those, but release 0.1.0 wrote every parameter, used or not."""

        def _refuse_unused(self) -> None:
            pass

    return Code(**Stored(**table).table)


def profile_table(code: Code) -> dict[str, Any]:
    return {"format": FORMAT} | code.table


def profile_text(code: Code) -> str:
    return "".join(f"{name} = {json.dumps(value)}\n" for name, value in profile_table(code).items())


def resolve(profile: object) -> Code:
    """The code for a profile's name, a .toml file, or a mapping of parameters."""
    if isinstance(profile, Code):
        return profile
    if isinstance(profile, Mapping):
        return Code(**{str(name): value for name, value in profile.items()})
    if isinstance(profile, str | Path) and str(profile).lower().endswith(".toml"):
        return _read_file(Path(profile))
    if isinstance(profile, FrameCode):
        raise InputError(f"this needs a sparse superposition code, not {profile!r:.60}")
    if not isinstance(profile, str):
        raise InputError(f"a profile is a name or a code's parameters, not {profile!r:.60}")
    if (name := profile.strip().lower()) in _shipped():
        return Code(**_shipped()[name])
    raise unknown("profile", profile, _shipped())


CodeLike = Code | str | Path | Mapping[str, Any]
Profile = Annotated[CodeLike, PlainValidator(resolve)]
