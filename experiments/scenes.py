"""Random polygon scenes, and which of their sides a model attends to."""

import numpy as np

import neurosim
from neurosim.stimuli.polygons import Polygon, distances, draw

# Rotations that put every side at one of the default orientations.
ROTATIONS = {3: (0, 30, 60), 4: (0, 30, 45), 6: (0, 30), 8: (0,)}


def polygon_scene(rng):
    """Give two polygons and the shape of an image that holds them."""
    height, width = (rng.integers(130, 257, 2) * [1, rng.choice([1, 1, 1.6])]).astype(int).tolist()
    polygons = []
    for place in (0.27, 0.73):
        corners = int(rng.choice(list(ROTATIONS)))
        side = 2 * np.sin(np.pi / corners) * min(height, width) * rng.uniform(0.17, 0.22)
        x, y = place * np.array([width, height]) + rng.uniform(-3, 3, 2)
        polygons.append(Polygon(x, y, side, corners, rng.choice(ROTATIONS[corners])))
    return polygons, (height, width)


def sides_attended(model, polygons, shape, share=0.7):
    """Yield, for each fixation until every side is covered, the sides that its pass zone covers
    and the fraction of the zone that lies on any side.

    On a side is within 4 units of the bottom layer. Covered is for `share` of its length.
    """
    sides = np.concatenate([polygon.sides for polygon in polygons])
    sim = neurosim.Simulation(model.replace(fixations=len(sides)), draw(polygons, shape))
    zone, done, covered = sim.ply("zone0"), 0, set()
    unit = shape[1] / zone.shape[2]
    along = np.linspace(0, 1, 50)[:, None, None]
    points = np.rint((sides[:, 0] * (1 - along) + sides[:, 1] * along + 0.5) / unit - 0.5).astype(
        int
    )
    while not sim.finished and len(covered) < len(sides):
        sim.step()
        if len(sim.fixations) > done:
            done += 1
            passed = (zone.activation == 2).any(axis=0)
            y, x = np.nonzero(passed)
            nearest = distances(sides, zone.x.centre[x], zone.y.centre[y]).min(axis=0)
            shares = passed[points[..., 1], points[..., 0]].mean(axis=0)
            found = set(np.flatnonzero(shares >= share).tolist())
            covered |= found
            yield found, np.mean(nearest <= 4 * unit)
