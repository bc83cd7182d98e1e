"""Every experiment runs."""

import runpy
import sys
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

from experiments.__main__ import main, names


def check(folder):
    assert len(pd.read_csv(folder / "table.csv"))
    assert (folder / "findings.md").read_text(encoding="utf-8").startswith("# ")
    with Image.open(folder / "figure.png") as figure:
        assert figure.convert("L").getextrema()[0] < 128


@pytest.mark.parametrize("name", names())
def test_a_quick_run_writes_its_results(name, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [name, "--quick", "--out", str(tmp_path)])
    monkeypatch.delitem(sys.modules, f"experiments.{name}", raising=False)
    runpy.run_module(f"experiments.{name}", run_name="__main__")
    if capsys.readouterr().out.startswith("Skipped"):
        pytest.skip("no outside data")
    check(tmp_path)
    if name == "rules":
        findings = (tmp_path / "findings.md").read_text(encoding="utf-8")
        assert findings.count("| drawings, defaults |") == 1
        assert findings.count("| drawings, ") == 16


def test_one_command_finds_and_runs_them(tmp_path, monkeypatch):
    results = Path(__file__).parents[1] / "results"
    assert {path.parent.name for path in results.glob("*/findings.md")} <= set(names())
    monkeypatch.setattr(sys, "argv", ["", "settling", "--quick", "--out", str(tmp_path)])
    assert main() == 0
    check(tmp_path / "settling")


def test_the_readme_quotes_the_current_comparison():
    root = Path(__file__).parents[1]
    readme = " ".join((root / "README.md").read_text(encoding="utf-8").split())
    table = pd.read_csv(root / "results" / "rules" / "table.csv")
    rows = table.query("stimuli == 'photographs' and varied == 'theta' and value == '0.05'")
    share = rows.set_index("measure")["mean"]
    assert f"{share['same state']:.0%} of choices" in readme
    assert f"{share['free']:.0%} of their first six" in readme


def test_the_readme_quotes_the_current_fits_and_eye_movements():
    root = Path(__file__).parents[1]
    readme = " ".join((root / "README.md").read_text(encoding="utf-8").split())
    fits = pd.read_csv(root / "results" / "reaction_times" / "table.csv").query("block != 'cueing'")
    for rule in ("decay", "direct-max", "leaky"):
        assert (
            "{:.0f}, {:.0f} and {:.0f}".format(*fits[fits.rule == rule].held_out_rmse_ms) in readme
        )
    eyes = pd.read_csv(root / "results" / "human_gaze" / "table.csv", index_col="method")
    assert f"NSS of {eyes.nss['model']:.2f}, where other" in readme
    assert f"observers have {eyes.nss['other observers']:.2f}" in readme
    assert {f"{eyes.median_deg[who]:.1f}" for who in ("decay", "people")} == {"4.3"}
