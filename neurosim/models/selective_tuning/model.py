"""Selective tuning, as users name it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from neurosim.models.parameters import SLOW
from neurosim.models.selective_tuning.parameters import TuningParameters

if TYPE_CHECKING:
    from neurosim.models.attention import Attention, Setup

# experiments/fit_human_gaze.py gives the inhibition's spread and the timings.
_HUMAN_GAZE: dict[str, Any] = {
    "features": ("deep",),
    "centre_prior": 0.4,
    "layers": (128, 32, 8),
    "tiled": True,
    "competitors": "units",
    "shot_noise": True,
    "min_saliency": 0,
    "retina": True,
    "inhibition_spread": 4.39,
    "inhibition_strength": 0.8,
    "recovery": 253,
    "theta": 0.005,
    "rate": 0.14,
    "dwell": 0,
    "ms_per_step": 7.9,
}
RIVAL_TIMINGS: dict[str, dict[str, Any]] = {
    "direct-max": {"ms_per_step": 24.8, "recovery": 81},
    "leaky": {"wta.threshold": 0.5, "wta.urgency": 0.15, "ms_per_step": 6, "recovery": 333},
}


class SelectiveTuning(TuningParameters):
    """Selective tuning: a beam of attention descends pyramids of edges, one competition a layer."""

    name: ClassVar[str] = "selective-tuning"
    file_parameters: ClassVar = {
        "gaze_weights": (),
        "deep_weights": (),
        "location_prior": (),
        "maps": (),
    }
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "paper": {"wta": "direct-max"},
        "slow": SLOW,
        "pop-out": {
            "features": ("contrast", "colour", "orientation"),
            "orientations": (0, 45, 90, 135),
            "master": True,
            "layers": (256, 100, 50),
            "thickness": (5, 2, 1),
            "theta": 0.02,
            "inhibition_radius": 0.075,
        },
        "free-viewing": {
            "features": ("gaze",),
            "layers": (200, 100, 50),
            "thickness": (1, 1, 1),
            "theta": 0.002,
            "centre_prior": 0.4,
            "inhibition_radius": 0.076,
        },
        "human-gaze": _HUMAN_GAZE,
        **{
            f"human-gaze-{rule}": _HUMAN_GAZE | {"wta": rule} | timing
            for rule, timing in RIVAL_TIMINGS.items()
        },
    }

    def build(self, setup: Setup) -> Attention:
        from neurosim.models.selective_tuning.controller import Controller, EyeController

        return (EyeController if self.retina else Controller)(self, setup)
