from pathlib import Path

import matplotlib
import numpy as np
import pytest
from hypothesis import settings

from neurosim.cli import main

matplotlib.use("agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture
def shared():
    """The folder of outside data, which only some checkouts have beside them."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("no outside data")
    return folder


@pytest.fixture
def texture():
    """A small image with no ties."""
    return np.random.default_rng(0).random((40, 52), np.float32)


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run the command line in a scratch folder. Gives its status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return call
