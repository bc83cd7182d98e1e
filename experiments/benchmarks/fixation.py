"""A whole fixation, against the paper's method compiled."""

from functools import partial

import numba
import numpy as np
from skimage import data

import neurosim
from experiments.benchmarks.timing import Row, seconds
from neurosim.engine.geometry import Windows, slope
from neurosim.stimuli.images import as_image, resize

SIZES, THICKNESS, FIXATIONS = (187, 80, 30), (5, 2, 2), 12
STARTS = [Windows.spread(SIZES[n], SIZES[n + 1], 5).starts for n in range(2)]


@numba.njit(fastmath=True)
def pool(layer, starts):
    above = np.empty((len(layer), starts.size, starts.size), np.float32)
    for pyramid in range(len(layer)):
        for y, top in enumerate(starts):
            sums = np.zeros(layer.shape[2], np.float32)
            for row in range(top, top + 5):
                for x in range(sums.size):
                    sums[x] += layer[pyramid, row, x]
            for x, left in enumerate(starts):
                total = np.float32(0)
                for column in range(left, left + 5):
                    total += sums[column]
                above[pyramid, y, x] = total / 25
    return above


@numba.njit(fastmath=True)
def score_all(layer, shear, first, stop, top, bottom, least, pruned):
    """Score every RF of a sheared rectangle through a summed-area table (§4.2, §4.3).

    If `pruned`, rectangles too thin or too short to be RFs are skipped, and not scored as 0.
    """
    size, width, height = len(layer), stop - first, bottom - top
    table = np.zeros((height + 1, width + 1))
    for row in range(height):
        total = 0.0
        for u in range(width):
            across = top + row + shear[first + u]
            # A value this low keeps every RF out of the padding.
            total += layer[across, first + u] if 0 <= across < size else -1e4
            table[row + 1, u + 1] = table[row, u + 1] + total
    lengths = np.arange(1, width + 1)
    weights = 1 / (1 + np.exp(-5 * lengths / size)) / lengths
    winner = (0.0, 0, 0, 0, 0)
    for thickness in range(least if pruned else 1, height + 1):
        for row in range(height - thickness + 1):
            above, below = table[row], table[row + thickness]
            for length in range(thickness if pruned else 1, width + 1):
                allowed = length >= thickness >= least
                weight = weights[length - 1] / thickness * allowed
                for u in range(width - length + 1):
                    score = (below[u + length] - above[u + length] - below[u] + above[u]) * weight
                    if score > winner[0]:
                        winner = (score, first + u, length, top + row, thickness)
    return winner


@numba.njit
def descend(layers, shears, starts, pruned):
    first, stop = 0, SIZES[2]
    top, bottom = -shears[2].max(), stop - shears[2].min()
    for n in (2, 1, 0):
        shear = shears[n]
        winner = score_all(layers[n], shear, first, stop, top, bottom, THICKNESS[n], pruned)
        score, along, length, row, thickness = winner
        if n == 0 or score == 0:
            break
        windows = starts[n - 1]
        first, stop = windows[along], windows[along + length - 1] + 5
        top, bottom = 10_000, -10_000
        for u in range(along, along + length):
            shifts = shears[n - 1][windows[u] : windows[u] + 5]
            top = min(top, windows[row + shear[u]] - shifts.max())
            bottom = max(bottom, windows[row + shear[u] + thickness - 1] + 5 - shifts.min())
    return winner


def papers_method(maps, orientations, pruned):
    """Give the saliency of each fixation. Steep pyramids are stored transposed."""
    steep, slopes = zip(*map(slope, orientations), strict=True)
    places = [np.arange(size) - (size - 1) / 2 for size in SIZES]
    shears = [tuple(np.floor(each * u + 0.5).astype(int) for u in places) for each in slopes]
    bottom = np.array([m.T if turned else m for m, turned in zip(maps, steep, strict=True)])
    saliencies = []
    for _ in range(FIXATIONS):
        middle = pool(bottom, STARTS[0])
        pyramids = zip(bottom, middle, pool(middle, STARTS[1]), strict=True)
        winners = [
            descend(*pair, tuple(STARTS), pruned) for pair in zip(pyramids, shears, strict=True)
        ]
        won = int(np.argmax([winner[0] for winner in winners]))
        score, first, length, row, thickness = winners[won]
        along = np.arange(first, first + length)
        across = row + shears[won][0][along] + np.arange(thickness)[:, None]
        for layer, turned in zip(bottom, steep, strict=True):
            layer[(across, along) if turned == steep[won] else (along, across)] = 0
        saliencies.append(score)
    return saliencies


def simulate(model, image):
    """Give the time from full pyramids to the last fixation."""
    sim = neurosim.Simulation(model, image)
    sim.step(2)
    taken = seconds(sim.run)
    assert len(sim.fixations) == FIXATIONS
    return taken


def compare(name, image):
    model = neurosim.SelectiveTuning(wta="direct-max", fixations=FIXATIONS)
    sim = neurosim.Simulation(model, image)
    sim.step()
    maps = sim.activation(0)
    ours = [fixation.saliency for fixation in sim.run().fixations]
    methods = [partial(papers_method, maps, model.orientations, pruned) for pruned in (False, True)]
    for method in methods:
        np.testing.assert_allclose(ours, method(), rtol=1e-6)
    for wta, target in (("direct-max", 8), ("decay", 3)):
        timers = [partial(seconds, method) for method in methods]
        timers += [partial(simulate, model.replace(wta=wta, gating=g), image) for g in (0, 1)]
        rounds = [[timer() for timer in timers] for _ in range(20)]
        plain, pruned, ungated, gated = np.min(rounds, axis=0) / FIXATIONS
        work = f"{wta} fixation, `gating=0`, 187/80/30, {name}"
        yield Row(work, "the paper's method in Numba", plain, ungated, target)
        yield Row("the same", "that method, skipping shapes that cannot win", pruned, ungated, 2)
        yield Row("the same, gated", "`gating=0`", ungated, gated, -2.5)


def measure():
    # A trace of noise breaks the ties between equal sides, so that both methods must agree.
    noise = np.random.default_rng(0).normal(0, 0.002, (187, 187))
    yield from compare("square and hexagon", neurosim.stimuli.square_and_hexagon() + noise)
    yield from compare("photograph", resize(as_image(data.camera()), (187, 187)))
