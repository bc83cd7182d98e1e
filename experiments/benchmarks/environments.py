"""Baselines that are installed apart from neurosim."""

import subprocess
import venv
from pathlib import Path


def own_python(name, *packages):
    """Give the interpreter of a baseline's own environment, which is made on first use."""
    folder = Path(__file__).parents[2] / f".venv-{name}"
    if not folder.exists():
        venv.create(folder, with_pip=True)
        subprocess.run([folder / "bin" / "pip", "install", "-q", *packages], check=True)
    return folder / "bin" / "python"
