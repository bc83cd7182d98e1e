"""The simulation engine: a clock, plies of units, connections and probes."""

from neurosim.engine.clock import Clock
from neurosim.engine.connections import Connection, Dense, Function, Pointwise, Pool
from neurosim.engine.contest import Contest
from neurosim.engine.network import Network
from neurosim.engine.observer import Observer
from neurosim.engine.ply import Axis, Ply
from neurosim.engine.probe import Probe
from neurosim.engine.views import Cell, Unit

__all__ = [
    "Axis",
    "Cell",
    "Clock",
    "Connection",
    "Contest",
    "Dense",
    "Function",
    "Network",
    "Observer",
    "Ply",
    "Pointwise",
    "Pool",
    "Probe",
    "Unit",
]
