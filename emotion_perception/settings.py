"""Groups of settings whose defaults, ranges and descriptions are written once.

Nodes declare their parameters from these, and the command line parses `name=value` with them.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import Any, ClassVar, TypeVar

from emotion_perception.errors import SettingError

T = TypeVar("T")
S = TypeVar("S", bound="Settings")


def setting(
    default: T,
    description: str,
    *,
    between: tuple[float, float] | None = None,
    choices: tuple[str, ...] | None = None,
) -> T:
    """Declare a field of a `Settings` class: a bool, int, float, str or tuple of str."""
    metadata = {"description": description, "between": between, "choices": choices}
    return dataclasses.field(default=default, metadata=metadata)


@dataclasses.dataclass(frozen=True)
class Settings:
    """Base of the frozen dataclasses that hold settings. It refuses values out of range."""

    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    """Named sets of values, which `updated` takes as `preset`."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            between, choices = field.metadata["between"], field.metadata["choices"]
            if between and not between[0] <= value <= between[1]:
                raise SettingError(
                    f"{field.name} must be from {between[0]:g} to {between[1]:g}, not {value}"
                )
            for word in (value if isinstance(value, tuple) else (value,)) if choices else ():
                if word not in choices:
                    raise SettingError(f"{field.name} takes {', '.join(choices)}, not {word!r}")

    def updated(self: S, values: Mapping[str, Any]) -> S:
        """Return a copy with these values, which may be text as users type it."""
        if "preset" in values:
            values = dict(values)
            if (preset := values.pop("preset")) not in self.presets:
                known = ", ".join(self.presets) or "none"
                raise SettingError(f"no preset is named {preset!r}. There are: {known}")
            values = {**self.presets[preset], **values}
        current = dataclasses.asdict(self)
        for name in values:
            if name not in current:
                raise SettingError(f"no setting is named {name!r}: choose {', '.join(current)}")
        parsed = {name: _parse(name, value, type(current[name])) for name, value in values.items()}
        return dataclasses.replace(self, **parsed)


def share_out(values: Mapping[str, Any], *groups: Settings) -> list[Any]:
    """Update each group with the values that it names. A `preset` is the first's."""
    names = [[field.name for field in dataclasses.fields(group)] for group in groups]
    names[0].append("preset")
    known = [name for own in names for name in own]
    for name in values:
        if name not in known:
            raise SettingError(f"no setting is named {name!r}: choose {', '.join(known)}")
    return [
        group.updated({name: values[name] for name in own if name in values})
        for group, own in zip(groups, names, strict=True)
    ]


def _parse(name: str, value: Any, kind: type) -> Any:
    try:
        if isinstance(value, str) and kind is bool:
            return {"true": True, "false": False}[value.lower()]
        if isinstance(value, str) and kind is tuple:
            return tuple(word.strip() for word in value.split(",") if word.strip())
        return kind(value)
    except (KeyError, TypeError, ValueError, OverflowError):
        wanted = {bool: "true or false", int: "a whole number", float: "a number"}.get(kind, "text")
        raise SettingError(f"{name} must be {wanted}, not {value!r}") from None
