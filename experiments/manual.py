"""Write the manual's generated pages: the gallery, glossary, parameters and Python reference."""

import ast
import re
from itertools import pairwise
from pathlib import Path

from experiments import parameter_page, reference_pages
from experiments.__main__ import names
from neurosim.viewer.glossary import GLOSSARY

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
NOTICE = "<!-- Written by `python -m experiments.manual`. Edit the source, and not this page. -->\n"
GALLERY = """# Gallery

Questions that neurosim has been used to answer. Each picture leads to its findings and method, and
the [glossary](glossary.md) explains the terms. Those about naming or grouping shapes use
the [singular-plural model](singular-plural.md), those about reaction times
the [simulated participant](participant.md), and the rest [selective tuning](selective-tuning.md).

Run a command from a clone with the `dev` extra, and it rewrites that experiment's folder in
`results/`. Add `--out DIR` to write elsewhere, or `--quick` for a small run that leaves `results/`
alone. `python -m experiments` runs them all, and skips any whose outside data it cannot find.
"""


def reading_order():
    """Give the title and file of each page, from the README's table."""
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    return re.findall(r"(?m)^\|.*?\| \[(.+?)\]\(docs/(.+?)\) \|", readme)


def endings():
    """Give the last line of each page, which leads to the next."""
    return {
        page: f"Next: [{title}]({'../' * page.count('/')}{following})."
        for (_, page), (title, following) in pairwise(reading_order())
    }


def entry(name):
    """Describe an experiment by its script's docstring and its results."""
    script = (ROOT / "experiments" / f"{name}.py").read_text(encoding="utf-8")
    docstring = ast.get_docstring(ast.parse(script))
    question = " ".join(docstring.split("\n\n")[0].split())
    usage = re.search(r"python -m [^[\n]+", docstring)
    command = usage[0].strip() if usage else f"python -m experiments.{name}"
    findings = (ROOT / "results" / name / "findings.md").read_text(encoding="utf-8")
    title, folder = findings.splitlines()[0].removeprefix("# "), f"../results/{name}"
    return (
        f"\n## {title}\n\n{question} [Findings]({folder}/findings.md).\n\n"
        f"[![{title}]({folder}/figure.png)]({folder}/findings.md)\n\n```console\n{command}\n```\n"
    )


def glossary():
    terms = sorted(GLOSSARY, key=str.lower)
    return (
        "# Glossary\n\nThe [tutorial's diagram](tutorial.md#four-terms) shows how the main terms "
        "fit together.\n\n| term | meaning |\n|---|---|\n"
    ) + "".join(f"| **{term}** | {GLOSSARY[term]} |\n" for term in terms)


def pages():
    """Give each generated page's text, by its path."""
    texts = {
        "gallery.md": GALLERY + "".join(map(entry, names())),
        "glossary.md": glossary(),
        "parameters.md": parameter_page.page(),
        **{f"reference/{name}": text for name, text in reference_pages.pages().items()},
    }
    last = {page: f"\n{line}\n" for page, line in endings().items()}
    return {DOCS / page: NOTICE + text + last.get(page, "") for page, text in texts.items()}


if __name__ == "__main__":
    current = pages()
    for path in {*DOCS.glob("reference/*.md")} - {*current}:
        path.unlink()
    for path, text in current.items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
