"""The options that an experiment takes, and the three files that it leaves."""

import argparse
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure


def options(name: str, description: str | None) -> argparse.ArgumentParser:
    """Make a parser with `--quick` and `--out`."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--quick", action="store_true", help="a small run, to check the script")
    parser.add_argument("--out", type=Path, help=f"default: results/{name}, unless --quick")
    parser.set_defaults(name=name)
    return parser


def with_data(
    parser: argparse.ArgumentParser, folder: str, holds: str
) -> argparse.Namespace | None:
    """Parse the options, with `--data`. Give None, and say so, if the usual folder is not there."""
    usual = Path(__file__).parents[2] / "shared" / "data" / folder
    parser.add_argument("--data", type=Path, default=usual, help=f"a folder of {holds}")
    args = parser.parse_args()
    if args.data == usual and not usual.is_dir():
        print(f"Skipped: this needs {holds}. Give a folder of them with --data.")
        return None
    return args


def publish(args: argparse.Namespace, table: pd.DataFrame, figure: Figure, text: str) -> None:
    """Print the findings and write all three files. A quick run never replaces the full results."""
    print(text)
    if args.out or not args.quick:
        out = args.out or Path(__file__).parents[1] / "results" / args.name
        out.mkdir(parents=True, exist_ok=True)
        table.to_csv(out / "table.csv", index=False, float_format="%.4g")
        figure.savefig(out / "figure.png", dpi=110)
        (out / "findings.md").write_text(text + "\n", encoding="utf-8")


def markdown(table: pd.DataFrame) -> str:
    """Lay a table out in Markdown."""
    rows = [table.columns, ["---"] * table.shape[1], *table.astype(str).to_numpy()]
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)
