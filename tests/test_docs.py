"""The manual's examples run, and its tables and links are current."""

import inspect
import re
import shlex
import sys
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import neurosim
from experiments import manual
from experiments.benchmarks import __main__ as benchmarks
from neurosim.core.settings import read_toml
from neurosim.models.registry import make_model
from tests.manual import blocks, files

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)


@each_page
def test_python_examples_run(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script = ModuleType("example")
    monkeypatch.setitem(sys.modules, "example", script)
    for block in blocks(path, "python"):
        exec(compile(block, path.name, "exec"), vars(script))


@each_page
def test_command_examples_run(path, cli):
    for name, text in files(path).items():
        Path(name).write_text(text, encoding="utf-8")
    image = Image.fromarray(np.uint8(255 * neurosim.stimuli.square_and_hexagon()))
    image.save("scene.png"), image.save("photo.jpg")
    for block in blocks(path, "sh"):
        for line in re.findall(r"(?m)^neurosim (.*)", block.replace("\\\n", "")):
            status, _, err = cli(*shlex.split(line, comments=True))
            assert status == 0, f"{line}: {err}"


def test_the_config_example_is_valid(tmp_path):
    (example,) = blocks(ROOT / "docs" / "commands.md", "toml")
    (tmp_path / "config.toml").write_text(example)
    assert make_model(read_toml(tmp_path / "config.toml")).fixations is None


@cache
def anchors(path):
    """Give the anchors that GitHub makes of a page's headings."""
    text = re.sub(r"(?ms)^```.*?^```", "", path.read_text(encoding="utf-8"))
    headings = re.findall(r"(?m)^#+ (.*)", text)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    broken = []
    for path in [*PAGES, *ROOT.glob("docs/reference/*.md"), *ROOT.glob("results/*/*.md")]:
        for target in re.findall(r"\]\((?!https?:)([^)]+)", path.read_text(encoding="utf-8")):
            name, _, anchor = target.partition("#")
            file = path.parent / name if name else path
            if not file.exists() or (anchor and anchor not in anchors(file)):
                broken.append(f"{path.relative_to(ROOT)}: {target}")
    assert not broken


def test_the_readme_lists_every_page_and_each_leads_to_the_next():
    listed = [page for _, page in manual.reading_order()]
    assert sorted(listed) == sorted([*(path.name for path in PAGES[1:]), "reference/README.md"])
    for page, line in manual.endings().items():
        assert (manual.DOCS / page).read_text(encoding="utf-8").splitlines()[-1] == line


def test_the_generated_pages_are_current():
    pages = manual.pages()
    assert {*manual.DOCS.glob("reference/*")} <= {*pages}
    for path, text in pages.items():
        assert path.read_text(encoding="utf-8") == text, "run python -m experiments.manual"


def public_names(path):
    """Find them in the running package, since the reference finds them in its source."""
    module = import_module(path)
    own = [name for name, value in vars(module).items() if getattr(value, "__module__", 0) == path]
    for name in getattr(module, "__all__", own):
        if inspect.ismodule(value := getattr(module, name)):
            yield from public_names(value.__name__)
        elif not name.startswith("_"):
            yield path, name, value


def test_the_reference_explains_every_public_name():
    found = list(public_names("neurosim"))
    assert {"neurosim.wta", "neurosim.analysis.gaze"} < {path for path, _, _ in found}
    for path, name, value in found:
        page = (manual.DOCS / "reference" / f"{path}.md").read_text(encoding="utf-8")
        entry = re.search(rf"(?ms)^## (class )?`{name}`\n(.*?)(?=^## |\Z)", page)
        assert entry, f"{path}.{name} is missing"
        if callable(value):
            assert value.__doc__, f"{path}.{name} has no docstring"
            assert value.__doc__.splitlines()[0] in entry[2], f"{path}.{name}"


def test_the_short_speed_table_comes_from_the_full_one():
    full = benchmarks.FULL.read_text(encoding="utf-8")
    short = benchmarks.short_table(full)
    assert short in benchmarks.PAGE.read_text(encoding="utf-8")
    longer = full.replace("|---|\n", "|---|\n| new | 1 s | old | 2 s | 2× faster | 1× |\n", 1)
    assert longer != full
    assert benchmarks.short_table(longer) == short


def test_the_readme_quotes_the_current_gaze_scores():
    readme = " ".join((ROOT / "README.md").read_text(encoding="utf-8").split())
    table = pd.read_csv(ROOT / "results" / "gaze" / "table.csv")
    score = table.set_index(["method", "centre_prior"]).score.map("{:.2f}".format)
    assert f"It scores {score['the default model (edges)', False]}" in readme
    assert f"the {score['no image', True]} of a guess" in readme
    assert f"scores {score['free-viewing', True]}, cross-validated" in readme
