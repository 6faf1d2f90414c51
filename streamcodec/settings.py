"""Classes whose fields are checked settings, with errors that a user can act on."""

import dataclasses
from typing import Any, Literal, dataclass_transform, get_args, get_origin

import pydantic
from pydantic.fields import FieldInfo

from .errors import InputError, unknown

_CONFIG = pydantic.ConfigDict(
    allow_inf_nan=False,
    arbitrary_types_allowed=True,
    defer_build=True,
    extra="forbid",
    validate_default=True,
)


class SettingError(InputError):
    """A bad setting. `path` leads to it through any nested settings."""

    def __init__(self, message: str, path: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.path = path


def setting(default: Any = ..., *, about: str, **limits: Any) -> Any:
    """A field with a description, and pydantic's limits such as `ge` and `le`."""
    return pydantic.Field(default, description=about, **limits)


def fields_of(cls: type) -> dict[str, FieldInfo]:
    return dict(vars(cls)["__pydantic_fields__"])


def _explain(error: pydantic.ValidationError) -> SettingError:
    first = error.errors()[0]
    path = tuple(map(str, first["loc"][:1]))
    cause = first.get("ctx", {}).get("error")
    if isinstance(cause, ValueError):
        where = f"{path[0]}: " if path else ""
        return SettingError(f"{where}{cause}", path + getattr(cause, "path", ()))
    if first["type"] == "missing":
        return SettingError(f"the setting '{path[0]}' is required")
    wanted = first["msg"].removeprefix("Input ").split(", unable")[0]
    return SettingError(f"{'.'.join(path)} {wanted}, not {first['input']!r:.60}", path)


@dataclass_transform(kw_only_default=True, eq_default=False)
class Checked(type):
    """Makes a class a keyword-only dataclass that validates its fields."""

    def __new__(mcs, name: str, bases: Any, namespace: Any, frozen: bool = False) -> Any:
        cls = super().__new__(mcs, name, bases, namespace)
        decorate: Any = pydantic.dataclasses.dataclass
        return decorate(cls, config=_CONFIG, kw_only=True, eq=frozen, frozen=frozen)

    def __call__(cls, *positional: Any, **given: Any) -> Any:
        fields, values = fields_of(cls), {}
        if positional:
            raise SettingError(f"{cls.__name__} takes its settings by name: {', '.join(fields)}")
        for typed, value in given.items():
            name = typed if typed in fields else typed.lower()
            if name not in fields:
                raise SettingError(str(unknown("setting", typed, fields)), (typed,))
            if name in values:
                raise SettingError(f"the setting '{name}' is given twice", (typed,))
            annotation = fields[name].annotation
            if get_origin(annotation) is Literal and isinstance(value, str):
                value = value.lower()
                if value not in get_args(annotation):
                    choices = map(str, get_args(annotation))
                    raise SettingError(str(unknown(name, value, choices)), (typed,))
            if isinstance(value, bool) and annotation in (int, float, int | None, float | None):
                raise SettingError(f"{name} should be a number, not {value}", (typed,))
            values[name] = value
        try:
            return super().__call__(**values)
        except pydantic.ValidationError as error:
            raise _explain(error) from None


def exactly_one(owner: object, *names: str) -> None:
    """Refuse settings of which not just one was given."""
    given = [name for name in names if getattr(owner, name) is not None]
    if len(given) != 1:
        found = f", not {' and '.join(given)}" if given else ""
        raise SettingError(f"give one of {', '.join(names)}{found}", tuple(given[-1:]))


def changed_from_default(owner: Any) -> dict[str, Any]:
    """The settings that it takes to make `owner` again."""
    fields = fields_of(type(owner))
    values = {field.name: getattr(owner, field.name) for field in dataclasses.fields(owner)}
    return {name: value for name, value in values.items() if value != fields[name].default}
