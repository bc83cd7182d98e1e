"""Lay out the reference. Griffe reads the signatures and docstrings."""

import re
from importlib import import_module
from inspect import ismodule
from pathlib import Path

import griffe

ROOT = Path(__file__).parents[1]
INDEX = """# Python reference

Every public name, with its signature and docstring. The keywords of the models and rules, with
their defaults, are in [Parameters](../parameters.md).

| module | holds |
|---|---|
"""


def public(package, path):
    """Give what a module offers, by name: its `__all__`, or else what it defines or re-exports."""
    live, source = import_module(path), package.modules_collection[path]
    names = getattr(live, "__all__", None) or [
        name
        for name, member in source.members.items()
        if name[0] != "_"
        and (f"{name} as {name}" in source.source if member.is_alias else not member.is_module)
    ]
    found = {}
    for name in sorted(names, key=lambda name: (name.lower(), name)):
        member = source[name].final_target if source[name].is_alias else source[name]
        hidden = member.is_module and not ismodule(getattr(live, name))  # As `wta.decay` is.
        found[name] = member[name] if hidden else member
    return found


def modules(package, path="neurosim"):
    names = public(package, path)
    yield path, {name: member for name, member in names.items() if not member.is_module}
    for name, member in names.items():
        if member.is_module:
            yield from modules(package, f"{path}.{name}")


def link(path, name, member):
    return f"[`{name}`]({path}.md#{'class-' * member.is_class}{name.lower()})"


def item(name, text):
    return f"- `{name}`: {' '.join(text.split())}"


def prose(member):
    for section in member.docstring.parse("numpy", warnings=False) if member.docstring else ():
        kind = section.kind.value
        if kind == "text":
            yield re.sub(r"(?ms)^>>> .*?(?=\n\n|\Z)", r"```pycon\n\g<0>\n```", section.value)
        elif kind == "examples":
            for part, text in section.value:
                yield text if part.value == "text" else f"```pycon\n{text}\n```"
        elif kind == "admonition":
            yield f"**{section.title}.** {section.value.description}"
        else:
            yield f"**{kind.capitalize()}**"
            yield "\n".join(item(each.name, each.description) for each in section.value)


def signature(name, member):
    if member.is_attribute:
        yield f"`{name} = {member.value}`"
        return
    if member.is_class and "NamedTuple" in map(str, member.bases):
        fields = (f"{key}: {field.annotation}" for key, field in member.attributes.items())
        text = f"{name}({', '.join(fields)})"
    elif member.is_class and not member.parameters:
        return
    else:
        text = re.sub(r"\((self(, )?)?(/, )?", "(", member.signature(name=name), count=1)
    if len(text) > 90:  # One parameter to a line.
        text = re.sub(r", (?=\*|/|\w+: )", ",\n    ", text.replace("(", "(\n    ", 1))
    yield f"```python\n{text}\n```"


def class_body(name, cls, links):
    """Give a class's members, with those that it inherits from classes that are not public."""
    base = next((each for each in cls.mro() if each.path in links), None)
    elsewhere = {each.path for each in (base, *base.mro())} if base else set()
    if base:
        yield f"It also has the members of {links[base.path]}."
    members = {}
    for owner in (cls, *cls.mro()):
        for key, member in owner.members.items() if owner.path not in elsewhere else ():
            if key[0] != "_" and not member.is_alias and member.docstring:
                members.setdefault(key, member)
    values = {key: member for key, member in members.items() if member.is_attribute}
    if values:
        yield "**Fields and properties**"
        yield "\n".join(item(key, member.docstring.value) for key, member in values.items())
    for key, member in members.items():
        if key not in values:
            yield from (f"### `{name}.{key}`", *signature(key, member), *prose(member))


def pages():
    """Give each page's text, by its file's name."""
    package = griffe.load("neurosim", search_paths=[ROOT], allow_inspection=False)
    found = {path: names for path, names in modules(package) if names}
    links = {m.path: link(path, name, m) for path in found for name, m in found[path].items()}
    written = {"README.md": INDEX}
    for path, names in found.items():
        summary = package.modules_collection[path].docstring.value.splitlines()[0].split(". ")[0]
        summary = summary.rstrip(".") + "."
        written["README.md"] += f"| [`{path}`]({path}.md) | {summary} |\n"
        parts = [f"# `{path}`", f"{summary} Part of the [Python reference](README.md)."]
        parts.append(" · ".join(link(path, name, member) for name, member in names.items()))
        for name, member in names.items():
            parts += [f"## {'class ' * member.is_class}`{name}`", *signature(name, member)]
            parts += prose(member)
            parts += class_body(name, member, links) if member.is_class else ()
        written[f"{path}.md"] = "\n\n".join(parts) + "\n"
    return written
