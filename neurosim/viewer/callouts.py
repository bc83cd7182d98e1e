"""Badges on matplotlib's axes, each on a line to the point that it names."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np
from matplotlib import patheffects
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.transforms import IdentityTransform

from neurosim.viewer import badges

_SIZE, _PAD, _EDGE = 8, 1.6, 1.2  # In points.


class Callout(NamedTuple):
    """A label for the point (x, y), best put on the `side` that is so many degrees from right."""

    text: str
    x: float
    y: float
    colour: str
    side: float = 90
    filled: bool = True


class Callouts(Artist):
    """Badges that find their places when they are drawn, since only then is the axes' size known.

    Those that come first have the first choice. A note counts any for which there is no room.
    """

    zorder = 5

    def __init__(self, ax: Axes, callouts: Sequence[Callout]) -> None:
        super().__init__()
        self._ax, self._callouts = ax, callouts
        self._badges = [_badge(each) for each in callouts]
        self._leaders = [_leader(each.colour) for each in callouts]
        box = {"fc": "white", "ec": "none", "pad": _PAD}
        self._note = Text(fontsize=_SIZE, va="bottom", bbox=box)
        for child in self.get_children():
            child.set(figure=ax.figure, transform=IdentityTransform())
        self.set_in_layout(False)

    def get_children(self) -> list[Artist]:
        return [*self._leaders, *self._badges, self._note]

    def draw(self, renderer: RendererBase) -> None:
        point = cast(float, renderer.points_to_pixels(1.0))
        bounds, margin = self._ax.bbox.get_points().copy(), (_PAD + _EDGE) * point
        points = self._ax.transData.transform([(each.x, each.y) for each in self._callouts])
        for badge in self._badges:
            badge.set(position=(0, 0), visible=True)
        sizes = np.array([each.get_window_extent(renderer).size for each in self._badges])
        wanted = points, sizes + 2 * margin, np.radians([each.side for each in self._callouts])
        self._note.set_position(bounds[0] + margin)
        centres = badges.place(*wanted, bounds)
        if badges.left_out(centres):
            bounds[0, 1] += 1.2 * _SIZE * point + 2 * margin
            centres = badges.place(*wanted, bounds)
        self._note.set_text(badges.left_out(centres))
        for badge, leader, *ends in zip(self._badges, self._leaders, points, centres, strict=True):
            placed = bool(np.isfinite(ends).all())
            badge.set(position=ends[1], visible=placed)
            leader.set(data=np.transpose(ends), visible=placed, clip_box=self._ax.bbox)
        for child in self.get_children():
            child.draw(renderer)


def _badge(callout: Callout) -> Text:
    face = callout.colour if callout.filled else "white"
    box = {"boxstyle": f"round,pad={_PAD / _SIZE}", "fc": face, "ec": callout.colour, "lw": _EDGE}
    badge = Text(text=callout.text, fontsize=_SIZE, bbox=box, parse_math=False)
    badge.set(ha="center", va="center", fontweight="bold" if callout.filled else "normal")
    return badge


def _leader(colour: str) -> Line2D:
    halo = patheffects.withStroke(linewidth=2.2, foreground="white")
    leader = Line2D([], [], color=colour, linewidth=1, path_effects=[halo])
    leader.set(marker="o", markersize=3, markevery=[0])
    return leader
