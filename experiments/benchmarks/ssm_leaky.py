"""The leaky competing accumulator in ssm-simulators. `leaky.py` runs this in its own environment.

It calls the compiled simulator itself, which skips the checks and summaries of `simulator`.
"""

import sys
import time

import cssm
import numpy as np
from ssms.basic_simulators.boundary_functions import constant

job = np.load(sys.argv[1])
drive = job["drive"].astype(np.float32)[None]
one = np.ones((1, 1), np.float32)
arguments = {
    "v": drive,
    "z": 0 * drive,
    "g": one * float(job["leak"]),
    "b": one * float(job["inhibition"]),
    "t": 0 * one,
    "s": np.full_like(drive, job["sigma"]),
    "deadline": np.array([999], np.float32),
    "delta_t": float(job["dt"]),
    "n_samples": int(job["trials"]),
    "boundary_fun": constant,
    "boundary_params": {"a": np.array([job["threshold"]], np.float32)},
    "random_state": 1,
    "return_option": "minimal",
    "n_threads": 1,
}
seconds = []
for _ in range(int(job["repeats"])):
    start = time.perf_counter()
    answer = cssm.lca(**arguments)
    seconds.append(time.perf_counter() - start)
choices, times = answer["choices"].ravel(), answer["rts"].ravel()
np.savez(sys.argv[2], choices=choices, times=times, seconds=min(seconds))
