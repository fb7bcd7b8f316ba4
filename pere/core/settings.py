"""Dataclasses whose annotations are enforced, so that a bad value fails where it is given."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cache
from numbers import Number
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from pere.core.errors import SettingError


@dataclass(frozen=True)
class Rule:
    holds: Callable[[Any], bool]
    wording: str


Count = Annotated[int, Rule(lambda n: n >= 1, "of 1 or more")]
Whole = Annotated[int, Rule(lambda n: 0 <= n < 2**32, "from 0 to 2^32 - 1")]
Positive = Annotated[float, Rule(lambda x: x > 0, "above 0")]
NonNegative = Annotated[float, Rule(lambda x: x >= 0, "of 0 or more")]
Probability = Annotated[float, Rule(lambda x: 0 <= x <= 1, "from 0 to 1")]
Share = Annotated[float, Rule(lambda x: 0 <= x < 1, "from 0 to below 1")]
Size = Annotated[int, Rule(lambda n: 1 <= n <= 4096, "from 1 to 4096")]  # of a layer, a vector or a table
BoxShare = Annotated[float, Rule(lambda x: 0.001 <= x <= 1, "from 0.001 to 1")]
Auto = Literal["auto"]

_TYPE_NAMES = {int: "a whole number", float: "a number", bool: "true or false", str: "text", NoneType: "null"}


@dataclass
class Settings:
    """Checks every field against its annotation. Errors start with the field's name."""

    def __post_init__(self) -> None:
        hints = _hints(type(self))  # type: ignore[arg-type]
        for field in fields(self):
            setattr(self, field.name, checked(field.name, getattr(self, field.name), hints[field.name]))


def checked(name: str, value: Any, hint: Any) -> Any:
    """`value`, if it fits the annotation `hint`. NumPy's numbers become Python's."""
    if isinstance(value, Number) and hasattr(value, "item"):
        value = value.item()
    if not _fits(value, hint):
        raise SettingError(f"{name} must be {_describe(hint)}, not {value!r:.200}")
    return value


@cache
def _hints(kind: type) -> dict[str, Any]:
    return get_type_hints(kind, include_extras=True)


def _fits(value: Any, hint: Any) -> bool:
    origin, args = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _fits(value, args[0]) and args[1].holds(value)
    if origin in (Union, UnionType):
        return any(_fits(value, option) for option in args)
    if origin is Literal:
        return value in args
    if origin is list:
        return isinstance(value, list) and bool(value) and all(_fits(entry, args[0]) for entry in value)
    if isinstance(value, bool) and hint in (int, float):
        return False
    if hint is float:
        return isinstance(value, int | float) and math.isfinite(value)
    return hint not in _TYPE_NAMES or isinstance(value, hint)


def _describe(hint: Any) -> str:
    origin, args = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return f"{_describe(args[0])} {args[1].wording}"
    if origin in (Union, UnionType):
        return ", or ".join(map(_describe, args))
    if origin is Literal:
        return " or ".join(map(str, args))
    if origin is list:
        return f"a list in which each entry is {_describe(args[0])}"
    return _TYPE_NAMES.get(hint, str(hint))
