"""Teh's equations, written as they are printed and with no thought for speed."""

import math

import numpy as np
import simpy
from numpy.polynomial.hermite_e import hermeval


def decay_history(activity, theta, weights=None, rate=1.0):
    """Eqs. 3.1–3.3 over all pairs, with the sign that the prose gives."""
    rows = [np.array(activity, float)]
    weights = np.ones(len(activity)) if weights is None else np.array(weights, float)
    while True:
        strength = weights * rows[-1]
        excess = strength[None, :] - strength[:, None]
        after = np.maximum(rows[-1] - rate * np.where(excess > theta, excess, 0).sum(axis=1), 0)
        if np.array_equal(after, rows[-1]):
            return np.array(rows)
        rows.append(after)


def rotated_filter(order, orientation, sigma, radius):
    """Sample the Gaussian's derivative across an edge of this orientation, with y pointing down."""
    y, x = np.mgrid[-radius : radius + 1, -radius : radius + 1] / sigma
    angle = math.radians(orientation)
    across = x * math.sin(angle) + y * math.cos(angle)
    return (-1) ** order * hermeval(across, [0] * order + [1]) * np.exp(-(x**2 + y**2) / 2)


def interpolation_functions(order, orientation, basis):
    """Solve eq. 2.8, keeping the rows at which the filter has a Fourier coefficient."""
    rows = np.arange(-order, order + 1, 2)[:, None]
    matrix = np.exp(1j * rows * np.radians(basis))
    return np.linalg.solve(matrix, np.exp(1j * rows[:, 0] * math.radians(orientation))).real


def window(index, below, above, size):
    """The units along one axis that feed a unit above."""
    size = min(below, max(size, math.ceil(below / above)))
    if index >= (above + 1) // 2:
        start = below - window(above - 1 - index, below, above, size).stop
    else:
        start = round(index * ((below - size) / (above - 1))) if above > 1 else 0
    return range(start, start + size)


def pooled(layer, shape, size):
    """Each unit's mean over its window."""
    out = np.zeros((len(layer), *shape), np.float32)
    for y, x in np.ndindex(shape):
        rows = window(y, layer.shape[1], shape[0], size)
        columns = window(x, layer.shape[2], shape[1], size)
        out[:, y, x] = layer[:, rows][:, :, columns].mean(axis=(1, 2), dtype=float)
    return out


def rf_units(orientation, shape, y, x, length, thickness):
    """The (y, x) of each unit in a sheared rectangle (§4.3)."""
    angle = math.radians(orientation or 0)
    steep = 45 < (orientation or 0) < 135
    slope = round(-1 / math.tan(angle) if steep else -math.tan(angle), 12)
    along, across = (y, x) if steep else (x, y)
    units, middle = [], (shape[0 if steep else 1] - 1) / 2
    for u in range(along, along + length):
        shift = math.floor(slope * (u - middle) + 0.5) - math.floor(slope * (along - middle) + 0.5)
        for v in range(across + shift, across + shift + thickness):
            units.append((u, v) if steep else (v, u))
    return units


def teh_factor(length, thickness, shape):
    return 1 / (1 + math.exp(-5 * max(length, thickness) / math.sqrt(shape[0] * shape[1])))


def culhane_factor(length, thickness, shape):
    return 11 / (10 + 1.03 ** -math.sqrt(length * thickness))


def every_rf(layer, orientation, sizes, factor, areas):
    """Score each RF of the given (length, thickness) that lies within any one set of units."""
    scores = {}
    for y, x in np.ndindex(layer.shape):
        for length, thickness in sizes:
            units = rf_units(orientation, layer.shape, y, x, length, thickness)
            if any(area.issuperset(units) for area in areas):
                mean = math.fsum(layer[unit] for unit in units) / len(units)
                if mean > 0:
                    scores[y, x, length, thickness] = factor(length, thickness, layer.shape) * mean
    return scores


class LiteralPyramids:
    """The algorithm on paper (§3.1), with a SimPy process for every unit.

    Each unit reads at time t − 0.5 and shows the result at t − 0.25, so at whole times, when the
    controller acts, all is still. A competing unit shows the fraction of its activity that is left.
    """

    def __init__(self, maps, shapes, size, theta, rate, gating, dwell):
        self.gating, self.dwell, self.drive, self.share = gating, dwell, {}, {}
        self.opening = False
        self.env, self.maps, self.theta, self.rate = simpy.Environment(), maps, theta, rate
        self.shapes = [(len(maps), *shape) for shape in shapes]
        self.value, self.inputs, self.rivals, self.activity = {}, {}, {}, {}
        self.inhibited, self.to_inhibit, self.pass_zones = set(), set(), []
        for layer, shape in enumerate(self.shapes):
            for feature, y, x in np.ndindex(shape):
                unit = layer, feature, y, x
                self.value[unit] = 0.0
                if layer:
                    below = self.shapes[layer - 1]
                    self.inputs[unit] = [
                        (layer - 1, feature, row, column)
                        for row in window(y, below[1], shape[1], size)
                        for column in window(x, below[2], shape[2], size)
                    ]
                self.env.process(self.unit(unit))
        self.env.process(self.controller())

    def layer(self, layer):
        shape = self.shapes[layer]
        return np.reshape([self.value[layer, *index] for index in np.ndindex(shape)], shape)

    def unit(self, unit):
        layer, feature, y, x = unit
        yield self.env.timeout(0.5)
        while True:
            if layer:
                value = np.float32(np.mean([float(self.value[i]) for i in self.inputs[unit]]))
            else:
                value = 0.0 if (y, x) in self.inhibited else self.maps[feature, y, x]
            opening = self.opening
            attended = layer == 0 and (y, x) in self.to_inhibit
            if unit in self.rivals:
                rivals, theta = self.rivals[unit]
                own = self.activity[unit]
                excesses = [self.activity[rival] - own for rival in rivals]
                activity = max(own - self.rate * sum(e for e in excesses if e > theta), 0)
            yield self.env.timeout(0.25)
            self.drive[unit] = value
            if attended:
                self.inhibited.add((y, x))
            if unit in self.rivals:
                self.activity[unit] = activity
                self.share[unit] = activity / value if value else 1
            if opening:
                self.share.pop(unit, None)
            self.value[unit] = value * (1 - self.gating * (1 - self.share.get(unit, 1)))
            yield self.env.timeout(0.75)

    def compete(self, groups):
        self.activity = {unit: float(self.drive[unit]) for group in groups for unit in group}
        for group in groups:
            theta = self.theta * max(self.activity[unit] for unit in group)
            self.rivals |= dict.fromkeys(group, (group, theta))
        while True:
            yield self.env.timeout(1)
            alive = [[unit for unit in group if self.activity[unit] > 0] for group in groups]
            levels = [[self.activity[unit] for unit in group] for group in alive]
            if all(max(a) - min(a) <= self.theta * max(a) for a in levels):
                self.rivals = {}
                return alive

    def controller(self):
        top = len(self.shapes) - 1
        yield self.env.timeout(top + 1)
        while True:
            places = list(np.ndindex(self.shapes[top][1:]))
            groups = [[(top, f, *place) for place in places] for f in range(len(self.maps))]
            winners = yield from self.compete(groups)
            for _ in range(top):
                groups = [{i for unit in group for i in self.inputs[unit]} for group in winners]
                winners = yield from self.compete(groups)
            (winners,) = yield from self.compete([[unit for group in winners for unit in group]])
            yield self.env.timeout(1 + self.dwell)
            self.pass_zones.append((self.env.now, {unit[2:] for unit in winners}))
            self.to_inhibit |= self.pass_zones[-1][1]
            yield self.env.timeout(1)
            self.opening = True
            yield self.env.timeout(1)
            self.opening = False
            yield self.env.timeout(top)
