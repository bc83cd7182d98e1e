"""The exogenous cueing experiment of Mathôt, Dalmaijer, Grainger and Van der Stigchel (2014)."""

from functools import cache
from typing import ClassVar

import numpy as np
from pydantic import Field

from neurosim.core.arrays import Floats
from neurosim.core.errors import InputError
from neurosim.stimuli.task import Condition, Priors, Task, Trial

SCALE = 10  # Pixels a degree. The lengths below are in pixels.
ECCENTRICITY, PATCH = 100, 41
SIGMA, WAVELENGTH = 5, 8
BACKGROUND = 0.5
BEFORE_MS, CUE_MS, TARGET_MS = 200, 50, 50
TILTS = {"left": -45, "right": 45}


class CueingTask(Task):
    """Say which way one of two patches tilts, after one of them has moved and predicted nothing."""

    name: ClassVar[str] = "cueing"
    conditions: ClassVar = {"soa_ms": (100, 1000, 2500), "valid": (0, 1)}
    pixels_per_degree: ClassVar[float] = SCALE
    grid: ClassVar = (1, 3)
    pool: ClassVar[int] = 4
    settings: ClassVar = {
        "theta": 0.08,
        "form_guidance": 2.0,
        "onset_gain": 1.0,
        "inhibition": 0.15,
        "recovery": 300.0,
        "gain": 0.5,
        "evidence_start": 0.1,
        "evidence_noise": 0.13,
        "persistence": 30.0,
        "variability": 0.18,
        "slowing": 1.0,
    }
    # Lapses stay as rare as in search, so that the errors have to come from the brief target.
    free: ClassVar = (
        *(name for name in Task.free if name != "lapses"),
        "form_guidance",
        "evidence_start",
        "evidence_noise",
        "persistence",
        "inhibition",
        "recovery",
        "give_up",
    )

    contrast: float = Field(1.0, gt=0, le=1)
    """The target's contrast, as a fraction of the usual."""

    def priors(self, block: Condition) -> Priors:
        targets = {answer: [_gabor(tilt)] for answer, tilt in TILTS.items()}
        return Priors(targets, [_gabor(0), _gabor(0, phase=90), _mask()])

    def trial(self, condition: Condition, number: int, rng: np.random.Generator) -> Trial:
        soa = condition["soa_ms"]
        if not 10 <= soa <= 20_000:
            raise InputError(f"soa_ms = {soa}: the target must follow the cue by 10 to 20,000 ms")
        side, answer = number % 2, list(TILTS)[number // 2 % 2]
        cued = side if condition["valid"] else 1 - side
        cue_ends = CUE_MS if soa >= CUE_MS + 10 else soa  # A gap of under a step cannot be shown.
        onsets = sorted({-BEFORE_MS, 0, cue_ends, soa, soa + TARGET_MS})
        frames = []
        for time in onsets:
            patches = [_gabor(0), _gabor(0)]
            if time > soa:
                patches = [_mask(), _mask()]
            elif time == soa:
                patches[side] = _gabor(TILTS[answer], contrast=self.contrast)
            elif time == 0:
                patches[cued] = _gabor(0, phase=90)
            between = np.full((PATCH, 2 * ECCENTRICITY - PATCH), BACKGROUND, np.float32)
            row = np.hstack([patches[0], between, patches[1]])
            frames.append(np.pad(row, ((20, 20), (20, 20)), constant_values=BACKGROUND))
        return Trial(frames, answer, [BEFORE_MS + time for time in onsets], onsets.index(soa))


@cache
def _gabor(tilt: float, phase: float = 0, contrast: float = 1) -> Floats:
    """Draw a patch whose stripes lean clockwise from vertical. The angles are in degrees."""
    y, x = np.indices((PATCH, PATCH)) - PATCH // 2
    across = x * np.cos(np.radians(tilt)) + y * np.sin(np.radians(tilt))
    return _windowed(contrast * np.cos(2 * np.pi * across / WAVELENGTH + np.radians(phase)))


def _mask() -> Floats:
    """Draw rings, which have every orientation alike."""
    radius = np.hypot(*np.indices((PATCH, PATCH)) - PATCH // 2)
    return _windowed(np.cos(2 * np.pi * radius / WAVELENGTH))


def _windowed(wave: np.ndarray) -> Floats:
    radius = np.hypot(*np.indices((PATCH, PATCH)) - PATCH // 2)
    return np.asarray(BACKGROUND * (1 + wave * np.exp(-0.5 * (radius / SIGMA) ** 2)), np.float32)
