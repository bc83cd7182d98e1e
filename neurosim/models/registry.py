"""Making a model from a name, a preset and settings."""

from collections.abc import Mapping, Sequence
from typing import Any

from neurosim.core.choosing import choose_class
from neurosim.core.errors import InputError
from neurosim.models.model import Model
from neurosim.models.parameters import OF_RULE, rule_class
from neurosim.models.selective_tuning.model import SelectiveTuning
from neurosim.models.singular_plural.model import SingularPlural

MODELS: Mapping[str, type[Model]] = {
    model.name: model for model in (SelectiveTuning, SingularPlural)
}
DEFAULT_MODEL = SelectiveTuning.name


def model_class(choice: object) -> type[Model]:
    """Give the class of a model, of a model's name, or of `file.py:Class`."""
    choice = type(choice) if isinstance(choice, Model) else choice
    return choose_class(choice, "model", Model, MODELS)


def dotted(values: Mapping[str, Any]) -> dict[str, Any]:
    """Read an unquoted `wta.threshold = 2` as it was meant. To TOML it is a table `wta`."""
    flat: dict[str, Any] = {}
    for key, value in values.items():
        nested = key == "wta" and isinstance(value, Mapping)
        flat |= {OF_RULE + name: each for name, each in value.items()} if nested else {key: value}
    return flat


def from_toml(values: Mapping[str, Any]) -> dict[str, Any]:
    """Read parameters as they were meant. TOML has no null, so the word "none" stands for it."""
    return {
        key: None if isinstance(value, str) and value.lower() == "none" else value
        for key, value in dotted(values).items()
    }


def make_model(values: Mapping[str, Any]) -> Model:
    """Make a model from its parameters and, optionally, a `model` and a `preset`."""
    values = from_toml(values)
    choice, preset = values.pop("model", DEFAULT_MODEL), values.pop("preset", None)
    kind = model_class(choice)
    if isinstance(choice, Model):
        return choice.replace(**{**(kind.preset_values(str(preset)) if preset else {}), **values})
    return kind(**values) if preset is None else kind.preset(str(preset), **values)


def make_rivals(values: Mapping[str, Any], rules: Sequence[str]) -> tuple[Model, list[object]]:
    """Make a model, and rules to compare in it. A `wta.FIELD` sets each rule that has the field."""
    values = dotted(values)
    fields = {key for key in values if key.startswith(OF_RULE)}
    known = [{OF_RULE + name for name in rule_class(rule).model_fields} for rule in rules]
    for key in sorted(fields.difference(*known)):
        raise InputError(f"neither {' nor '.join(rules)} has {key}; name the rules with --rules")
    models = [
        make_model({key: values[key] for key in values if key not in fields - own} | {"wta": rule})
        for rule, own in zip(rules, known, strict=True)
    ]
    return models[0], [model.rule for model in models]
