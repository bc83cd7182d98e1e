"""A tour that needs no input."""

from pathlib import Path

from neurosim import viewer
from neurosim.files import check_output
from neurosim.recording.reader import Recording
from neurosim.selective_tuning.model import SelectiveTuning
from neurosim.simulation import Run, run
from neurosim.stimuli.polygons import square_and_hexagon


def demonstrate(folder: Path, force: bool) -> tuple[dict[str, Run], dict[Path, str]]:
    """Run both rules on the square and hexagon. Returns the runs, and the pictures' captions."""
    models = {
        "direct-max": SelectiveTuning(wta="direct-max", fixations=10),
        "decay": SelectiveTuning(fixations=5),
        "slow": SelectiveTuning.preset("slow", fixations=5),
    }
    pictures = {
        folder / "direct-max.png": "one winner at a time",
        folder / "decay.png": "sides that are about as strong win together",
        folder / "slow.png": "the same, with the decay slowed down",
        folder / "rates.png": "one competition at the paper's rate and at the slow one",
    }
    for path in [*pictures, *(folder / f"{name}.h5" for name in models)]:
        check_output(path, force)
    image, runs = square_and_hexagon(), {}
    rates = viewer.figure(11, 4)
    panels = dict(zip(("decay", "slow"), rates.subplots(1, 2, sharey=True), strict=True))
    for name, model in models.items():
        runs[name] = run(model, image, folder / f"{name}.h5", force=force)
        with Recording(folder / f"{name}.h5") as recording:
            viewer.save(viewer.overview(recording), folder / f"{name}.png", force)
            if name in panels:
                viewer.plot_competition(recording, ax=panels[name])
    rates.suptitle("The same competition at the paper's rate (left) and with --preset slow (right)")
    viewer.save(rates, folder / "rates.png", force)
    return runs, pictures
