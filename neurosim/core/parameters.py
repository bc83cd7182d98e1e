"""Frozen, validated parameter sets. Importing one does not import NumPy, so `--help` is quick."""

import hashlib
import json
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path, PurePath
from typing import Annotated, Any, ClassVar, NoReturn, Self, TypeAlias, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, PlainSerializer, ValidationError

from neurosim.core.errors import InputError, unknown_name
from neurosim.core.files import located

Item = TypeVar("Item")
# A single value needs no brackets.
Several: TypeAlias = Annotated[
    tuple[Item, ...],
    BeforeValidator(
        lambda value: (value,) if isinstance(value, str | int | float | PurePath) else value
    ),
]


def as_setting(value: object) -> str:
    """Write a value as `--set` takes it.

    >>> as_setting((0.0, 22.5)), as_setting(None), as_setting({90.0: 2.0})
    ('0,22.5', 'none', '{"90"=2}')
    """
    if isinstance(value, tuple | list):
        if not value or isinstance(value[0], tuple | list):
            return json.dumps(value, separators=(",", ":"))
        return ",".join(map(as_setting, value))
    if isinstance(value, Mapping):
        pairs = (f'"{as_setting(key)}"={as_setting(item)}' for key, item in value.items())
        return "{" + ",".join(pairs) + "}"
    if isinstance(value, Parameters):
        own = value.as_json(exclude_unset=True).items()
        fields = ",".join(f"{key}={as_setting(item)}" for key, item in own)
        return f"{as_setting(type(value))}({fields})"
    if isinstance(value, partial):
        given = [
            *map(as_setting, value.args),
            *(f"{k}={as_setting(v)}" for k, v in value.keywords.items()),
        ]
        return f"{as_setting(value.func)}({','.join(given)})"
    if getattr(value, "ndim", 0):
        return str(described(value))
    if callable(value):
        name = getattr(value, "name", None) if isinstance(value, type) else None
        return name or str(
            getattr(value, "__qualname__", getattr(value, "__name__", type(value).__qualname__))
        )
    if value is None or isinstance(value, bool):
        return str(value).lower()
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def described(value: Any) -> Any:
    """Stand for a value that JSON cannot hold, such as a function or an array, in a recording."""
    if isinstance(value, str | PurePath):
        return _by_content(Path(value))
    if callable(value):
        return f"function {as_setting(value)}"
    import numpy as np

    array = np.asarray(value, order="C")
    if array.dtype.hasobject:
        return type(value).__qualname__
    digest = hashlib.sha256(array.tobytes()).hexdigest()
    return f"array {array.shape} with sha256 {digest}" if array.ndim else array.item()


def without_folders(values: Any) -> Any:
    """Replace each whole path among JSON values, as a user's own field may hold, by its name."""
    if isinstance(values, dict):
        return {key: without_folders(value) for key, value in values.items()}
    if isinstance(values, list):
        return list(map(without_folders, values))
    whole = isinstance(values, str) and Path(values).is_absolute() and len(Path(values).parts) > 2
    return _by_content(Path(values)) if whole else values


def _by_content(path: Path) -> str:
    """Name a file and its contents, but not its folder, since users publish recordings."""
    if not (path.is_absolute() and path.is_file()):
        return path.name
    with path.open("rb") as file:
        return f"{path.name} with sha256 {hashlib.file_digest(file, 'sha256').hexdigest()}"


def file_or(*words: str) -> Callable[[Any], Any]:
    """Make a validator that fixes where a path leads. The words, and all else, stay as they are."""

    def validate(value: Any) -> Any:
        is_path = isinstance(value, PurePath) or (isinstance(value, str) and value not in words)
        return str(located(value)) if is_path else value

    return validate


PathText = Annotated[str, BeforeValidator(file_or()), PlainSerializer(described, when_used="json")]


class _FrozenDict(dict[Any, Any]):
    """A parameter's mapping. Unlike a mapping proxy, it can be pickled and copied."""

    def _refuse(self, *arguments: Any, **named: Any) -> NoReturn:
        raise InputError("parameters cannot be edited; make a copy with `replace`")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self),)


def _frozen(value: Any) -> Any:
    """Give a copy of a mapping or an array that cannot be edited."""
    if isinstance(value, dict):
        return _FrozenDict({key: _frozen(each) for key, each in value.items()})
    if hasattr(value, "setflags") and value.ndim:
        value = value.copy()
        value.setflags(write=False)
    return value


class Parameters(BaseModel):
    """A set of named values. Each field's docstring is its help text and its row in the docs."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        arbitrary_types_allowed=True,
        defer_build=True,
        use_attribute_docstrings=True,
    )

    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {}

    def __init__(self, /, **values: Any) -> None:
        fields = type(self).model_fields
        for key in values:
            if key not in fields:
                raise unknown_name("parameter", key, fields)
        try:
            super().__init__(**values)
        except ValidationError as error:
            fault = error.errors()[0]
            message = fault["msg"].removeprefix("Value error, ")
            if fault["type"] == "missing":
                message = f"{fault['loc'][0]} has no default, so give it a value"
            elif fault["loc"]:
                key = str(fault["loc"][0])
                message = f"{key} = {values.get(key)!r:.200}: {message[0].lower()}{message[1:]}"
            raise InputError(message) from None
        for name, value in self:
            object.__setattr__(self, name, _frozen(value))

    @classmethod
    def preset(cls, name: str, /, **changes: Any) -> Self:
        """Make a named parameter set, with any further changes."""
        return cls(**cls._updated(cls.preset_values(name), changes))

    @classmethod
    def preset_values(cls, name: str) -> Mapping[str, Any]:
        """Give what a preset sets."""
        if name not in cls.presets:
            raise unknown_name("preset", name, cls.presets or ["no others"])
        return cls.presets[name]

    @classmethod
    def describe(cls) -> list[tuple[str, str, str]]:
        """List each parameter's name, its default as `--set` would take it, and its meaning."""
        return [
            (name, as_setting(field.default), " ".join((field.description or "").split()))
            for name, field in cls.model_fields.items()
        ]

    def replace(self, /, **changes: Any) -> Self:
        """Make a validated copy with some values changed."""
        given = {name: getattr(self, name) for name in self.model_fields_set}
        return type(self)(**self._updated(given, changes))

    def as_json(self, exclude_unset: bool = False) -> dict[str, Any]:
        """Give the values in a form that JSON can hold."""
        return self.model_dump(
            mode="json", exclude_unset=exclude_unset, fallback=described, warnings=False
        )

    @classmethod
    def _updated(cls, values: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
        return {**values, **changes}
