"""The page of figures that `neurosim plot` writes."""

from math import ceil

from matplotlib.figure import Figure

from neurosim.recording.reader import Recording
from neurosim.viewer import canvas
from neurosim.viewer.competition import plot_competition, telling_competition
from neurosim.viewer.scanpath import plot_fixations
from neurosim.viewer.tuning import plot_layer


def overview(
    recording: Recording, fixation: int | None = None, competition: int | None = None
) -> Figure:
    """Draw the fixations, and one of them in detail: its beam and a competition."""
    if fixation is not None:
        recording.fixation(fixation)
    fixation = fixation or 0
    if competition is None:
        competition = telling_competition(recording, fixation)
    if recording.model is None:
        figure = canvas.figure(7, 4.5)
        plot_competition(recording, competition, figure.add_subplot())
        return figure
    layers = [index for index, name in enumerate(recording.layers) if name in recording.signals]
    rows = ceil(len(layers) / 3) if recording.fixations else 0
    figure = canvas.figure(13, 5.6 + 3.8 * rows)
    ending = recording.stop_reason if recording.complete else f"incomplete, {recording.stop_reason}"
    title = (
        f"{recording.path.name}: {recording.model} with {recording.parameters['wta']} ({ending})"
    )
    figure.suptitle(title, parse_math=False, fontweight="bold")
    grid = figure.add_gridspec(2, 1, height_ratios=[5.6, 3.8 * rows or 0.01])
    left, right = figure.add_subfigure(grid[0]).subplots(1, 2)
    plot_fixations(recording, left)
    plot_competition(recording, competition, right)
    if rows:
        below = figure.add_subfigure(grid[1])
        below.suptitle(f"The beam of fixation {fixation}, from the top layer down")
        for place, layer in enumerate(reversed(layers), 1):
            plot_layer(recording, layer, fixation, below.add_subplot(rows, 3, place))
    return figure
