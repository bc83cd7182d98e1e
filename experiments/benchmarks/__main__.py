"""Measure neurosim against its baselines, on one core.

With no names, every benchmark runs. The full table in results/speed is then rewritten, and the
short one in docs/speed.md.
"""

import argparse
import re
from importlib import import_module
from pathlib import Path

from threadpoolctl import threadpool_limits

NAMES = (
    "decay",
    "leaky",
    "fixation",
    "edges",
    "recording",
    "texture",
    "training",
    "free_viewing",
    "human_gaze",
    "trials",
    "startup",
    "scaling",
    "breadth",
    "sweep",
    "page",
    "figures",
)
FULL = Path(__file__).parents[2] / "results" / "speed" / "README.md"
PAGE = Path(__file__).parents[2] / "docs" / "speed.md"
TABLE = re.compile(r"(?m)(^\|.*\n)+")
# The rows of the short table. Each is the first that matches, or the first after the one before.
HEADLINES = {
    "the first `neurosim run`, which compiles": ["the first `run`"],
    "a later `neurosim run`, 256×256, recorded": ["`run`, 256²"],
    "the same, with the singular-plural model": ["the same, singular-plural"],
    "a fixation on a photograph, under decay": ["decay fixation.*photograph", "the same, gated"],
    "the same, under direct-max": ["direct-max fixation.*photograph", "the same, gated"],
    "a decay step, 4,096 units, 90% still alive": [r"decay step, 4,096.* \d,\d+ losers"],
    "`free-viewing`, 800×600, 8 fixations": ["free-viewing"],
    "`human-gaze`, 800×600, 8 fixations": ["`human-gaze`"],
    "a run on a 24-megapixel JPEG, recorded": ["a 24-megapixel JPEG"],
    "a default run, recorded, from Python": ["recorded run, the default"],
    "its recording": ["recorded run, the default", "its file"],
    "its page": ["page of a default run"],
    "a sweep of 400 jobs on 2 workers": ["sweep of 400 jobs, 2 workers"],
    "24,000 search trials": ["24,000 search trials under decay"],
    "100,000 four-way `leaky` competitions": ["100,000 four-way"],
}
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


def short_table(full):
    """Pick the rows that a user would choose by from the text of the full table."""
    rows = [text[2:-2].split(" | ") for text in TABLE.search(full)[0].splitlines()[2:]]
    lines = ["| work | neurosim | set against | ratio |", "|---" * 4 + "|"]
    for label, patterns in HEADLINES.items():
        rest = iter(rows)
        for pattern in patterns:
            row = next((row for row in rest if re.match(pattern, row[0])), None)
            if row is None:
                raise LookupError(f"no row of {FULL} matches {pattern!r}; update HEADLINES")
        _, ours, baseline, theirs, ratio, _ = row
        lines.append(f"| {label} | {ours} | {baseline}: {theirs} | {ratio} |")
    return "\n".join(lines) + "\n"


def rewrite(path, table):
    text = TABLE.sub(lambda _: table, path.read_text(encoding="utf-8"), count=1)
    path.write_text(text, encoding="utf-8")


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
        table = "\n".join(lines) + "\n"
        rewrite(FULL, table)
        rewrite(PAGE, short_table(table))


if __name__ == "__main__":
    main()
