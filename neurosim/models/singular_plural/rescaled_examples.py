"""The extended regime's examples: drawings of many sizes, as attention rescales them."""

from collections.abc import Iterator, Sequence

import numpy as np

from neurosim.core.arrays import Floats, Mask
from neurosim.models.singular_plural.classifier import RETINA
from neurosim.models.singular_plural.examples import ABLATIONS, NONE, Example, noise
from neurosim.models.singular_plural.figures import find_figures, gate_on, patches
from neurosim.models.singular_plural.likeness import CELLS, Sketches, sketch
from neurosim.models.singular_plural.non_shapes import NonShapes
from neurosim.models.singular_plural.parameters import SCALES, Training
from neurosim.models.singular_plural.rendering import distorted, rendered
from neurosim.models.singular_plural.repertoire import Repertoire
from neurosim.models.singular_plural.zoom import window_on, zoomed
from neurosim.stimuli.shapes import ablate, arrange, bounds, compact_layout, figure_layout

SMALLEST, LARGEST = 5, 24
"""The sides, in pixels, at which training draws a shape."""

_LOT = 500
_SKETCHES = 250  # Templates for each shape.
_INK = 0.3  # The default `saturation`.


def rescaled_examples(training: Training, shapes: Repertoire) -> Iterator[list[Example]]:
    """Draw `groups` examples at each scale, a lot at a time. The first lot has the noise too."""
    studio = _Studio(shapes, np.random.default_rng([training.seed, 2]))
    drawn = [(ink, scale, NONE) for ink in noise(training.noise, studio.rng) for scale in SCALES]
    for start in range(0, training.groups, _LOT):
        for _ in range(min(_LOT, training.groups - start)):
            for scale, (ink, label) in zip(SCALES, (studio.local(), studio.whole()), strict=True):
                drawn.append((ink, scale, label))
        yield [Example(zoomed(ink, RETINA), at, label) for ink, at, label in drawn if ink.any()]
        drawn = []


def make_sketches(shapes: Repertoire, seed: int) -> Sketches:
    """Draw the templates by which attention tells whether figures are alike."""
    studio = _Studio(shapes, np.random.default_rng([seed, 5]))
    labels = sorted([*range(len(shapes.names))] * _SKETCHES)
    drawn = [(ink, label) for label in labels if (ink := studio.member(label)).any()]
    return Sketches(
        np.array([sketch(ink) for ink, _ in drawn], np.uint8).reshape(-1, CELLS, CELLS),
        np.array([window_on(ink).side for ink, _ in drawn], np.float32),
        np.array([label + 1 for _, label in drawn], np.int16),
    )


class _Studio:
    """Draws ink as the gate would pass it, with the output unit that it should excite."""

    def __init__(self, shapes: Repertoire, rng: np.random.Generator) -> None:
        self.shapes, self.rng, self._others = shapes, rng, NonShapes(shapes, rng)
        # A solid shape's layout is that of a mere block, which must not be named after it.
        layouts = map(figure_layout, shapes.large)
        self._figures = [layout & (not _is_block(layout)) for layout in layouts]

    def local(self) -> tuple[Floats, int]:
        """The high frequency shows one figure: a small one, or a member of a group."""
        kind, label = self.rng.random(), self._label()
        if kind < 0.55:
            return self.member(label), label
        if kind < 0.65:
            return self._one_figure(self._others.shading()), NONE
        return self._one_figure(self._drawn(self._others.draw(), self._side(7))), NONE

    def whole(self) -> tuple[Floats, int]:
        """The low frequency shows a large shape, a figure made of shapes, or a mere group."""
        rng, label = self.rng, self._label()
        kind = rng.random()
        if kind < 0.28:
            return self._drawn(self._bitmap(label, 8), self._side(8)), label
        if kind < 0.34:
            ink = ablate(self.shapes.large[label], rng.choice(ABLATIONS[1:]), rng)
            return ink.astype(np.float32), label
        if kind < 0.64:
            return self._drawn(self._others.draw(), self._side(9)), NONE
        if kind < 0.7:
            return self._group(None), NONE
        layout = self._figures[label] if kind < 0.82 else self._layout()
        if not layout.any():
            layout = self._layout()
        named = [n for n, figure in enumerate(self._figures) if np.array_equal(figure, layout)]
        return self._group(layout), named[0] if len(named) == 1 else NONE

    def member(self, label: int) -> Floats:
        """Draw a shape alone, or among others that leave some of their fringe in its gate."""
        side = self._side(SMALLEST)
        ink = self._bitmap(label, side)
        if self.rng.random() < 0.25:
            gap = max(round(max(ink.shape) * self.rng.uniform(1, 2) / side), 1)
            four = arrange([ink] * 4, np.ones((2, 2), bool), gap)
            grey = rendered(four, side / max(ink.shape), self.rng)
            if len(found := _gated_figures(grey)) == 4:
                return found[self.rng.integers(4)]
        # If the shape is in several pieces, no one of them is that shape.
        figure = self._one_figure(grey := self._drawn(ink, side))
        whole = figure.sum() > 0.75 * grey[grey > _INK * grey.max()].sum()
        return figure if whole else np.zeros_like(figure)

    def _label(self) -> int:
        return int(self.rng.integers(len(self.shapes.names)))

    def _side(self, smallest: int) -> float:
        """Favour small sizes, at which drawings of one shape differ most."""
        side: float = smallest * (LARGEST / smallest) ** self.rng.random() ** 1.5
        return round(side) if self.rng.random() < 0.5 else side

    def _bitmap(self, label: int, side: float) -> Mask:
        ink = (self.shapes.small if self.rng.random() < 0.5 else self.shapes.large)[label]
        return distorted(ink, self.rng) if side >= 8 and self.rng.random() < 0.55 else ink

    def _drawn(self, ink: Mask, side: float) -> Floats:
        return rendered(ink, side / max(ink.shape), self.rng)

    def _one_figure(self, grey: Floats) -> Floats:
        return max(_gated_figures(grey), key=np.sum, default=np.zeros_like(grey))

    def _layout(self) -> Mask:
        """Draw a compact block or a ragged one, of up to 5×5 cells."""
        rng = self.rng
        rows, columns = rng.choice([1, 2, 3, 4, 5], 2, p=[0.1, 0.27, 0.48, 0.1, 0.05])
        if rng.random() < 0.45:
            layout = rng.random((rows, columns)) < 0.65
        else:
            layout = compact_layout(rows * columns - rng.integers(columns), columns)
            layout = np.rot90(layout.T if rng.random() < 0.5 else layout, int(rng.integers(4)))
        return layout[bounds(layout)] if layout.sum() > 1 else self._layout()

    def _group(self, layout: Mask | None) -> Floats:
        """Draw members in the cells of a layout, or with none in a loose cluster."""
        rng, small = self.rng, self.rng.random() < 0.6
        kinds, cell = (self.shapes.small, 5) if small else (self.shapes.large, 17)
        kinds = kinds if rng.random() < 0.2 else (kinds[self._label()],)
        count = rng.integers(2, 10) if layout is None else layout.sum()
        members = [kinds[i] for i in rng.integers(len(kinds), size=count)]
        if layout is None:
            ink = _cluster(members, cell, rng)
        else:
            gap_y, gap_x = np.ceil(cell * rng.triangular(0, 0.15, 0.8, 2)).astype(int)
            ink = arrange(members, layout, (gap_y, gap_y if rng.random() < 0.8 else gap_x))
        if small and rng.random() < 0.3:
            return ink.astype(np.float32)
        return rendered(ink, rng.uniform(SMALLEST, 10) / cell, rng)


def _is_block(layout: Mask) -> bool:
    """Tell whether a layout is filled row by row from some corner."""
    if not layout.any():
        return False
    cells = layout[bounds(layout)]
    turns = (np.rot90(side, turn) for side in (cells, cells.T) for turn in range(4))
    return any(np.array_equal(each, compact_layout(each.sum(), each.shape[1])) for each in turns)


def _gated_figures(grey: Floats) -> list[Floats]:
    figures = find_figures(np.maximum(grey - _INK * grey.max(), 0), grey)
    return [grey[box] * gate_on(own, figures[box]) for box, own in patches(figures, margin=1)]


def _cluster(members: Sequence[Mask], cell: int, rng: np.random.Generator) -> Mask:
    """Put each member beside one of those before it, in any direction."""
    corners = np.zeros((1, 2))
    while len(corners) < len(members):
        step = rng.normal(size=2)
        corner = rng.choice(corners) + step / np.abs(step).max() * cell * rng.uniform(1.2, 1.7)
        if np.abs(corners - corner).max(1).min() >= 1.2 * cell:
            corners = np.vstack([corners, corner])
    places = np.rint(corners - corners.min(0)).astype(int)
    ink = np.zeros(places.max(0) + cell, bool)
    for member, (y, x) in zip(members, places, strict=True):
        ink[y : y + member.shape[0], x : x + member.shape[1]] = member
    return ink
