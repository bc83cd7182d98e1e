"""Frozen, validated parameter sets. Importing one does not import NumPy, so `--help` is quick."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from neurosim.errors import InputError, unknown_name


class Parameters(BaseModel):
    """A set of named values. Each field's docstring is its help text and its row in the docs."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {}

    def __init__(self, **values: Any) -> None:
        fields = type(self).model_fields
        for key in values:
            if key not in fields:
                raise unknown_name("parameter", key, fields)
        try:
            super().__init__(**values)
        except ValidationError as error:
            fault = error.errors()[0]
            message = fault["msg"].removeprefix("Value error, ")
            if fault["loc"]:
                key = str(fault["loc"][0])
                message = f"{key} = {values.get(key)!r}: {message[0].lower()}{message[1:]}"
            raise InputError(message) from None

    @classmethod
    def preset(cls, name: str, **changes: Any) -> Self:
        """Make a named parameter set, with any further changes."""
        if name not in cls.presets:
            raise unknown_name("preset", name, cls.presets)
        return cls(**{**cls.presets[name], **changes})

    def replace(self, **changes: Any) -> Self:
        """Make a validated copy with some values changed."""
        return type(self)(**{**dict(self), **changes})
