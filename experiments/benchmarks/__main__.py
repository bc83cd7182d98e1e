"""Measure neurosim against its baselines, on one core.

With no names, every benchmark runs and the table in docs/speed.md is rewritten.
"""

import argparse
import re
from importlib import import_module
from pathlib import Path

from threadpoolctl import threadpool_limits

NAMES = (
    "decay",
    "fixation",
    "edges",
    "recording",
    "texture",
    "training",
    "free_viewing",
    "startup",
    "scaling",
    "breadth",
    "sweep",
    "page",
    "figures",
)
PAGE = Path(__file__).parents[2] / "docs" / "speed.md"
UNITS = {"s": (("µs", 1e-6), ("ms", 1e-3), ("s", 1)), "B": (("kB", 1e3), ("MB", 1e6), ("GB", 1e9))}


def figure(value):
    return f"{float(f'{value:.3g}'):,g}"


def amount(value, unit):
    name, size = next((u for u in reversed(UNITS[unit]) if value >= u[1]), UNITS[unit][0])
    return f"{figure(value / size)} {name}"


def line(row):
    if row.target > 0:
        better = "faster" if row.unit == "s" else "smaller"
        ratio, target = f"{figure(row.theirs / row.ours)}× {better}", f"{row.target:,g}×"
        met = row.theirs / row.ours >= row.target
    else:
        ratio, target = f"costs {figure(row.ours / row.theirs)}×", f"at most {-row.target:g}×"
        met = row.ours / row.theirs <= -row.target
    cells = row.work, amount(row.ours, row.unit), row.baseline, amount(row.theirs, row.unit)
    return f"| {' | '.join(cells)} | {ratio} | {target}{'' if met else ', **missed**'} |"


def main():
    parser = argparse.ArgumentParser(prog="python -m experiments.benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
    names = parser.parse_args().names
    lines = ["| work | neurosim | baseline | baseline's | ratio | target |", "|---" * 6 + "|"]
    print(*lines, sep="\n")
    for name in names or NAMES:
        benchmark = import_module(f"experiments.benchmarks.{name}")
        with threadpool_limits(1):
            for row in benchmark.measure():
                lines.append(line(row))
                print(lines[-1], flush=True)
    if not names:
        page = PAGE.read_text(encoding="utf-8")
        table = "\n".join(lines) + "\n"
        PAGE.write_text(re.sub(r"(?m)(^\|.*\n)+", table, page, count=1), encoding="utf-8")


main()
