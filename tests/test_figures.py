"""What the figures and the GIF show, checked against the recording."""

from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.text import Text
from PIL import Image, ImageColor, ImageSequence
from scipy import ndimage
from skimage import data

import neurosim
from neurosim import SelectiveTuning, viewer
from neurosim.engine import Network
from neurosim.stimuli.polygons import square_and_hexagon
from neurosim.viewer import animation, badges, canvas, raster
from neurosim.viewer.callouts import Callouts
from neurosim.viewer.lettering import stencil

FIXTURES = sorted((Path(__file__).parent / "fixtures").glob("*-[12].h5"))


def recorded(folder, model, image, **options):
    return neurosim.open(neurosim.run(model, image, folder / "run.h5", **options).path)


@pytest.fixture(scope="module")
def photograph(tmp_path_factory):
    model, image = SelectiveTuning(fixations=35), data.astronaut()[::4, ::4]
    with recorded(tmp_path_factory.mktemp("photograph"), model, image) as recording:
        yield recording


@pytest.fixture(scope="module")
def slow(tmp_path_factory):
    model = SelectiveTuning.preset("slow", fixations=3)
    with recorded(tmp_path_factory.mktemp("slow"), model, square_and_hexagon()) as recording:
        yield recording


@pytest.fixture
def written(monkeypatch):
    """Each line of text that is written on a frame."""
    lines, write = [], raster.write

    def spy(frame, text, *place, **style):
        lines.append(text)
        return write(frame, text, *place, **style)

    monkeypatch.setattr(raster, "write", spy)
    return lines


def scanpath(recording, inches):
    """Draw the fixations. Gives the axes, each visible badge with its point, and the note."""
    figure = viewer.figure(inches, inches)
    ax = viewer.plot_fixations(recording, figure.add_subplot())
    figure.draw_without_rendering()
    (callouts,) = ax.findobj(Callouts)
    *texts, note = callouts.findobj(Text)
    shown = [
        (text, ax.transData.inverted().transform(leader.get_xydata()[0]))
        for text, leader in zip(texts, callouts.get_children(), strict=False)
        if text.get_visible()
    ]
    return ax, shown, note


def legend(recording, number):
    ax = viewer.plot_competition(recording, number, viewer.figure(4, 3).add_subplot())
    drawn = Counter(line.get_color() for line in ax.lines)
    return [text.get_text() for text in ax.get_legend().get_texts()], drawn


def frames(recording, steps):
    return [np.asarray(frame, int) for frame in animation.Stage(recording, steps).frames()]


def part(frame, box):
    return frame[box.top : box.bottom, box.left : box.right]


@pytest.mark.parametrize("name", ["slow", "photograph"])
def test_each_piece_of_a_pass_zone_has_one_badge_with_its_fixations_number(name, request):
    recording = request.getfixturevalue(name)
    ax, shown, note = scanpath(recording, 12)
    zone, counts = recording.stored("zone0"), []
    for index, fixation in enumerate(recording.fixations[:30]):
        pieces, count = ndimage.label(recording.pass_zone(index), np.ones((3, 3)))
        points = [point for text, point in shown if text.get_text() == str(index)]
        found = [pieces[abs(zone.y - y).argmin(), abs(zone.x - x).argmin()] for x, y in points]
        assert sorted(found) == list(range(1, count + 1))
        np.testing.assert_allclose(points[0], (fixation.x, fixation.y))
        counts.append(count)
    assert max(counts) > 1
    assert note.get_text() == ""
    assert ax.texts[0].get_text().startswith("hollow: a further piece")


@pytest.mark.parametrize("inches", [2.5, 6])
def test_badges_stay_apart_and_inside_and_those_left_out_are_counted(photograph, inches):
    ax, shown, note = scanpath(photograph, inches)
    wanted = sum(ndimage.label(photograph.pass_zone(i), np.ones((3, 3)))[1] for i in range(30))
    texts = [text for text, _ in shown] + [note] * bool(note.get_text())
    boxes = [text.get_bbox_patch().get_window_extent() for text in texts]
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert all(ax.bbox.contains(*corner) for box in boxes for corner in box.get_points())
    missing = wanted - len(shown)
    assert (missing > 0) == (inches < 3)
    assert note.get_text() == (f"no room for {missing} of {wanted} labels" if missing else "")
    assert ax.get_title() == "The first 30 of 35 fixations"


@given(st.lists(st.tuples(*[st.integers(0, 100)] * 2, st.integers(10, 120)), min_size=1))
def test_placed_badges_hide_no_badge_and_no_point(wanted):
    x, y, widths = np.array(wanted, float).T
    points, sizes = np.c_[x, y], np.c_[widths, np.full(x.size, 10)]
    centres = badges.place(points, sizes, np.zeros(x.size), np.array([(0, 0), (100, 100)]))
    placed = np.isfinite(centres[:, 0])
    boxes = list(zip((centres - sizes / 2)[placed], (centres + sizes / 2)[placed], strict=True))
    for low, high in boxes:
        assert low.min() >= 0
        assert high.max() <= 100
        assert not ((low < points) & (points < high)).all(axis=1).any()
    for (low, high), (other_low, other_high) in combinations(boxes, 2):
        assert (np.minimum(high, other_high) - np.maximum(low, other_low)).min() < 1e-9


def test_a_figure_without_pass_zones_says_so(tmp_path, texture):
    with recorded(tmp_path, SelectiveTuning(fixations=2), texture, record="layer0") as recording:
        ax, shown, _ = scanpath(recording, 5)
    assert [text.get_text() for text, _ in shown] == ["0", "1"]
    assert "no zone recorded" in ax.texts[0].get_text()


def test_the_legend_counts_every_loser_whether_or_not_it_was_recorded(tmp_path, texture):
    model = SelectiveTuning(fixations=1)
    with recorded(tmp_path, model, texture, record="all") as recording:
        won = recording.competition(0).won.values
        lost = f"{(~won).sum():,} losers"
        labels, drawn = legend(recording, 0)
        assert (labels[0], drawn[canvas.LOSER]) == (f"{lost} (60 drawn)", 60)
    with recorded(tmp_path, model, texture, force=True) as recording:
        labels, drawn = legend(recording, 0)
    assert (labels[0], drawn) == (f"{lost} (8 drawn)", {canvas.LOSER: 8, canvas.WINNER: won.sum()})
    assert labels[1].startswith(f"{won.sum()} winner")


def test_nobody_has_lost_a_competition_that_was_cut_short(tmp_path):
    model = SelectiveTuning.preset("slow", steps=8)
    with recorded(tmp_path, model, square_and_hexagon()) as recording:
        row = recording.table("competitions").loc[0]
        labels, _ = legend(recording, 0)
    assert labels == [f"{row.entrants:,} competitors ({row.competitors} drawn)", "within θ"]


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.stem)
def test_old_formats_are_drawn_and_claim_no_count_that_they_lack(path, tmp_path):
    with neurosim.open(path) as recording:
        viewer.animate(recording, tmp_path / "run.gif", frames=3)
        lost = int((~recording.competition(0).won).sum())
        first = legend(recording, 0)[0][0]
    assert first.startswith(f"at least {lost:,} loser" if lost else "1 winner")
    with Image.open(tmp_path / "run.gif") as gif:
        assert gif.n_frames == 3


def test_the_beam_narrows_on_the_image_and_the_losers_fade_in_the_map(slow):
    held = slow.table("competitions").query("fixation == 0").groupby("start_step").steps.max()
    steps = [*(held.index + 1), slow.fixation(0).end_step]
    white = [(part(f, animation.IMAGE) == 255).all(axis=2).sum() for f in frames(slow, steps)]
    assert white[0] > white[1] > white[2] > white[-1]
    start, length = held.index[0], held.iloc[0]
    top = animation.MAPS._replace(top=72, right=580, bottom=215, left=440)
    during = frames(slow, list(range(start + 1, start + length + 1)))
    changes = np.diff([part(frame, top)[..., 1].sum() for frame in during])
    assert (changes < 0).sum() > 3
    assert changes[:-2].max() <= 0


def test_a_frame_does_not_depend_on_those_before_it(slow):
    step = slow.fixation(1).end_step - 9
    (alone,), (*_, after) = frames(slow, [step]), frames(slow, [5, 150, step - 1, step])
    for box in (animation.IMAGE, animation.COMPETITION):
        np.testing.assert_array_equal(part(alone, box), part(after, box))


def test_a_frame_names_its_step_and_phase_and_what_is_left_out(photograph, written):
    step = photograph.fixation(34).end_step
    frames(photograph, [10, step])
    row = photograph.table("competitions").iloc[-1]
    assert f"Step {step:,} · {photograph.table('steps').stage[step]}" in written
    assert f"2 of the steps 10 to {step:,}" in written
    assert "the latest 20 of 35 fixations" in written
    assert {str(index) for index in range(15, 35)} <= set(written)
    assert any(line.startswith(f"{row.entrants - row.winners:,} loser") for line in written)
    assert {"pass zone", "inhibit zone", "inhibition of return"} <= set(written)


def test_the_gif_keeps_its_frames_colours(photograph, tmp_path):
    viewer.animate(photograph, tmp_path / "run.gif", fixation=0, frames=2)
    (exact,) = frames(photograph, [photograph.fixation(0).end_step])
    with Image.open(tmp_path / "run.gif") as gif:
        *_, last = (np.asarray(each.convert("RGB"), int) for each in ImageSequence.Iterator(gif))
    assert np.abs(part(last - exact, animation.IMAGE)).mean() < 3
    assert last[0, 0].tolist() == [255, 255, 255]
    assert (last == ImageColor.getrgb(canvas.WINNER)).all(axis=2).any()


def test_each_frame_of_a_film_is_shown_from_its_onset(tmp_path):
    colours = np.array([(1, 0, 0), (0, 0, 0), (0, 0.4, 1)], np.float32)
    film = neurosim.Frames(np.broadcast_to(colours[:, None, None], (3, 20, 20, 3)), frame_steps=6)
    x, y = map(int, animation.IMAGE.centre)
    with recorded(tmp_path, SelectiveTuning(), film, record="layer0") as recording:
        shown = [frame[y, x] for frame in frames(recording, [0, 5, 6, 11, 12])]
    np.testing.assert_allclose(shown, 255 * colours[[0, 0, 1, 1, 2]], atol=1)


def test_a_network_with_long_names_keeps_them_within_their_panel(tmp_path, written):
    network, name = Network(), "$\\frac{ 実験\n" * 8
    ply = network.ply("line", (2, 1, 400), features=[name, "b"])
    with neurosim.Recorder(network, tmp_path / "run.h5"):
        ply.set(-2.5)
        network.step(2)
    with neurosim.open(tmp_path / "run.h5") as recording:
        (frame,) = frames(recording, [2])
    assert {f"line, {name}", "No stimulus was recorded.", "-2.5"} <= set(written)
    assert (frame[animation.MAPS.top : animation.MAPS.bottom, : animation.MAPS.left] == 255).all()


def test_a_letter_in_a_frame_comes_from_a_font_that_has_it_or_is_given_by_its_code():
    script, unassigned = "\N{MATHEMATICAL SCRIPT CAPITAL A}", "\u0378"
    assert stencil(unassigned, 12) == stencil("\\u0378", 12)
    assert stencil(script, 12).getbbox()
    assert stencil(script, 12).width < 20
