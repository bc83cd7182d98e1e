"""The page of figures that `neurosim plot` writes."""

from collections.abc import Callable
from math import ceil

from matplotlib.figure import Figure, SubFigure

from neurosim.core.files import printable
from neurosim.models.fixations import ShapeFixation, TuningFixation
from neurosim.recording.reader import Recording
from neurosim.recording.trial import RecordedTrial, is_trial
from neurosim.viewer import canvas
from neurosim.viewer.classifier import MAPS, plot_map, plot_output, plot_ply
from neurosim.viewer.competition import plot_competition, telling_competition
from neurosim.viewer.scanpath import plot_fixations
from neurosim.viewer.trial import plot_evidence
from neurosim.viewer.tuning import plot_layer


def overview(
    recording: Recording, fixation: int | None = None, competition: int | None = None
) -> Figure:
    """Draw the fixations, and one of them in detail: a competition, and its beam or plies.

    A trial has its evidence and its response, and by default its last competition.
    """
    if fixation is not None:
        recording.fixation(fixation)
    if is_trial(recording):
        return _trial(recording, fixation, competition)
    fixation = fixation or 0
    if competition is None:
        competition = telling_competition(recording, fixation)
    if recording.model is None:
        figure = canvas.figure(7, 4.5)
        plot_competition(recording, competition, figure.add_subplot())
        return figure
    draw, rows = _detail(recording)
    figure = canvas.figure(13, 5.6 + rows)
    figure.suptitle(_title(recording), parse_math=False, fontweight="bold")
    grid = figure.add_gridspec(2, 1, height_ratios=[5.6, rows or 0.01])
    left, right = figure.add_subfigure(grid[0]).subplots(1, 2)
    plot_fixations(recording, left, fixation if recording.fixations else None)
    plot_competition(recording, competition, right)
    if rows:
        draw(recording, fixation, figure.add_subfigure(grid[1]))
    return figure


def _title(recording: Recording) -> str:
    ending = recording.stop_reason if recording.complete else f"incomplete, {recording.stop_reason}"
    rule = recording.parameters["wta"]
    return f"{printable(recording.path.name)}: {recording.model} with {rule} ({ending})"


def _trial(recording: Recording, fixation: int | None, competition: int | None) -> Figure:
    if competition is None:
        competition = telling_competition(recording, -1 if fixation is None else fixation)
    figure = canvas.figure(13, 9)
    title = f"{_title(recording)}\n{RecordedTrial(recording).setting}"
    figure.suptitle(title, parse_math=False, fontweight="bold")
    grid = figure.add_gridspec(2, 1, height_ratios=[5, 3.6])
    left, right = figure.add_subfigure(grid[0]).subplots(1, 2)
    plot_fixations(recording, left, fixation)
    plot_competition(recording, competition, right)
    plot_evidence(recording, figure.add_subfigure(grid[1]).add_subplot())
    return figure


def _detail(recording: Recording) -> tuple[Callable[[Recording, int, SubFigure], None], float]:
    """Give what draws one fixation in detail, and the height in inches that it needs."""
    if not recording.fixations:
        return _beam, 0
    if isinstance(recording.fixations[0], ShapeFixation):
        return _classification, 7.5
    draw = _beam if isinstance(recording.fixations[0], TuningFixation) else _any_layers
    return draw, 3.8 * ceil(len(_layers(recording)) / 3)


def _layers(recording: Recording) -> list[int]:
    return [index for index, name in enumerate(recording.layers) if name in recording.signals]


def _beam(recording: Recording, fixation: int, figure: SubFigure) -> None:
    layers = _layers(recording)
    figure.suptitle(f"The beam of fixation {fixation}, from the top layer down")
    for place, layer in enumerate(reversed(layers), 1):
        plot_layer(recording, layer, fixation, figure.add_subplot(ceil(len(layers) / 3), 3, place))


def _any_layers(recording: Recording, fixation: int, figure: SubFigure) -> None:
    layers, step = _layers(recording), recording.fixation(fixation).onset_step
    figure.suptitle(f"The layers as fixation {fixation} begins, each by its most active feature")
    for place, layer in enumerate(reversed(layers), 1):
        signal = recording.stored(layer)
        feature = signal.features[signal.at(step).max(axis=(1, 2)).argmax()]
        ax = figure.add_subplot(ceil(len(layers) / 3), min(len(layers), 3), place)
        plot_map(recording, signal.name, feature, step, ax)


def _classification(recording: Recording, fixation: int, figure: SubFigure) -> None:
    figure.suptitle(f"Fixation {fixation}: the maps, the plies' mean activations, and the output")
    grid = figure.add_gridspec(3, 1, height_ratios=[2.6, 1.9, 2.6])
    rows = [figure.add_subfigure(grid[row]) for row in range(3)]
    chosen = recording.fixation(fixation)
    maps = [entry for entry in MAPS if entry[0] in recording.signals]
    for place, (name, feature) in enumerate(maps, 1):
        ax = rows[0].add_subplot(1, len(maps), place)
        plot_map(recording, name, feature, chosen.onset_step + 1, ax)
        if place > 1:
            ax.set(ylabel="", yticklabels=[])
    layers = _layers(recording)
    for place, layer in enumerate(layers, 1):
        plot_ply(recording, layer, chosen.end_step, rows[1].add_subplot(1, len(layers), place))
    if recording.layers[-1] in recording.signals:
        plot_output(recording, rows[2].add_subplot())
