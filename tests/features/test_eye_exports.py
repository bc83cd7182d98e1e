import h5py
import pandas as pd
import pytest

import neurosim
from neurosim.cli import main


def test_exports_give_the_time_for_which_the_eye_stayed(tmp_path, capsys):
    model = neurosim.SelectiveTuning.preset("human-gaze", features=["intensity"], layers=(32, 8))
    image, path = neurosim.stimuli.square_and_hexagon(), tmp_path / "run.h5"
    first, second = neurosim.run(model.replace(fixations=2), image).fixations
    neurosim.run(model.replace(steps=second.end_step + 3), image, out=path)
    with neurosim.open(path) as recording:
        assert recording.fixations[-1].duration_ms is None
        neurosim.export.to_multimatch(recording, tmp_path / "a.tsv")
        neurosim.export.to_pysaliency(recording, tmp_path / "a.hdf5", seconds_per_step=1)
    durations = pd.read_csv(tmp_path / "a.tsv", sep="\t").duration * 1000
    assert list(durations) == pytest.approx([first.duration_ms, 3 * model.ms_per_step])
    with h5py.File(tmp_path / "a.hdf5") as file:
        assert list(file["train_ts"][0]) == [first.end_step, second.end_step]
        assert list(file["duration"]) == pytest.approx([second.end_step - first.end_step, 3])
    assert main(["inspect", str(path)]) == 0
    assert "duration_ms  landing_ms" in capsys.readouterr().out
