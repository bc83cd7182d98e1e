"""The decay rule in Brian2. `decay.py` runs this in Brian2's own environment."""

import sys

import brian2 as b2
import numpy as np

job = np.load(sys.argv[1])
b2.prefs.codegen.target = "cython"
constants = {"theta": float(job["theta"]), "rate": float(job["rate"])}
units = b2.NeuronGroup(job["activity"].size, "a : 1\nloss : 1", namespace=constants)
units.a = job["activity"]
rule = "loss_post = (a_pre - a_post) * int(a_pre - a_post > theta) : 1 (summed)"
synapses = b2.Synapses(units, units, rule, namespace=constants)
synapses.connect()
units.run_regularly("a = clip(a - rate * loss, 0, inf)", when="after_synapses")
monitor = b2.StateMonitor(units, "a", record=True, when="end")
network = b2.Network(units, synapses, monitor)
network.store()
times = []
for _ in range(2):
    network.restore()
    network.run(int(job["steps"]) * b2.defaultclock.dt)
    times.append(b2.device._last_run_time)  # The run loop alone, without code generation.
np.savez(sys.argv[2], history=monitor.a[:].T, seconds=min(times))
