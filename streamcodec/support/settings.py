"""Classes whose fields are checked settings, with errors that a user can act on."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar, dataclass_transform, get_args, get_origin

import numpy as np
import pydantic
from pydantic.fields import FieldInfo

from .errors import InputError, unknown

Owner = TypeVar("Owner")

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


def setting(
    default: Any = ..., *, about: str, fixed: bool = False, one_of: str = "", **limits: Any
) -> Any:
    """A field with a description, and pydantic's limits such as `ge` and `le`.

    A `fixed` one cannot change while its graph runs. Of the fields that have the same `one_of`,
    exactly one is given.
    """
    extra: dict[str, Any] = {"fixed": fixed, "one_of": one_of}
    return pydantic.Field(default, description=about, json_schema_extra=extra, **limits)


def _extra(field: FieldInfo, key: str) -> Any:
    return field.json_schema_extra.get(key) if isinstance(field.json_schema_extra, dict) else None


def is_fixed(cls: type, name: str) -> bool:
    """A path always is, as files are opened and checked before a run."""
    field = fields_of(cls)[name]
    return bool(_extra(field, "fixed")) or Path in (field.annotation, *get_args(field.annotation))


def _alternatives(fields: dict[str, FieldInfo]) -> list[list[str]]:
    groups: dict[str, list[str]] = {}
    for name, field in fields.items():
        if group := _extra(field, "one_of"):
            groups.setdefault(group, []).append(name)
    return list(groups.values())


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
        for names in _alternatives(fields):
            chosen = [name for name in names if values.get(name) is not None]
            if len(chosen) != 1:
                found = f", not {' and '.join(chosen)}" if chosen else ""
                raise SettingError(f"give one of {', '.join(names)}{found}", tuple(chosen[-1:]))
        try:
            made = super().__call__(**values)
        except pydantic.ValidationError as error:
            raise _explain(error) from None
        if hasattr(cls, "_constructed"):  # unlike __post_init__, no subclass overrides it
            made._constructed()
        return made


def settings_of(owner: Any) -> dict[str, Any]:
    return {name: getattr(owner, name) for name in fields_of(type(owner))}


def changed(owner: Owner, changes: Mapping[str, Any], earlier: Mapping[str, Any] = {}) -> Owner:
    """A checked copy with some new settings. One of several alternatives replaces the others."""
    fields, values = fields_of(type(owner)), settings_of(owner) | dict(earlier)
    changes = {name if name in fields else name.lower(): v for name, v in changes.items()}
    for names in _alternatives(fields):
        if changes.keys() & set(names):
            values |= dict.fromkeys(names)
    return type(owner)(**values | changes)


def _same(left: Any, right: Any) -> bool:
    arrays = isinstance(left, np.ndarray) or isinstance(right, np.ndarray)
    return left is right or bool(np.array_equal(left, right) if arrays else left == right)


def differences(old: Any, new: Any, earlier: Mapping[str, Any] = {}) -> dict[str, Any]:
    """The settings of `new` that `old` does not have, even after the `earlier` changes."""
    before = settings_of(old) | dict(earlier)
    return {k: value for k, value in settings_of(new).items() if not _same(value, before[k])}


def changed_from_default(owner: Any) -> dict[str, Any]:
    """The settings that it takes to make `owner` again."""
    return differences(owner, owner, {k: f.default for k, f in fields_of(type(owner)).items()})
