"""Lay out docs/parameters.md from the parameter objects."""

from neurosim.core.parameters import as_setting
from neurosim.models.model import Model
from neurosim.models.participant.parameters import Participant
from neurosim.models.registry import MODELS
from neurosim.models.singular_plural.parameters import Training
from neurosim.wta import RULES


def table(rows):
    lines = (f"| `{key}` | `{value}` | {meaning} |" for key, value, meaning in rows)
    return ["", "| parameter | default | meaning |", "|---|---|---|", *lines]


def page():
    common = Model.describe()
    lines = [
        "# Parameters",
        "",
        "Each is a keyword of the model's class, a key in a config file, and a key for `--set`.",
        "A preset is a named set of them. The [glossary](glossary.md) explains the terms.",
        "",
        "## Every model",
        *table(common),
    ]
    for name, model in {**MODELS, "participant": Participant, "training": Training}.items():
        lines += ["", f"## {name} (`neurosim.{model.__name__}`)"]
        lines += table(row for row in model.describe() if row not in common)
        lines += ["", "| preset | sets |", "|---|---|"] if model.presets else []
        for preset, values in model.presets.items():
            settings = (f"`{key}={as_setting(value)}`" for key, value in values.items())
            lines.append(f"| `{preset}` | {', '.join(settings)} |")
    for name, rule in RULES.items():
        if rows := [(f"wta.{key}", *rest) for key, *rest in rule.describe()]:
            lines += ["", f"## The rule {name} (`neurosim.wta.{rule.__name__}`)", *table(rows)]
    return "\n".join(lines) + "\n"
