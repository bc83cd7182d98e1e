"""Regenerate the results of every experiment: each script here that uses `findings`."""

import argparse
import re
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).parent
_USES_FINDINGS = re.compile(r"(?m)^from experiments(\.findings import| import .*\bfindings\b)")


def names():
    return sorted(
        path.stem for path in HERE.glob("*.py") if _USES_FINDINGS.search(path.read_text("utf-8"))
    )


def main():
    parser = argparse.ArgumentParser(prog="python -m experiments", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"only: {', '.join(names())}")
    parser.add_argument("--quick", action="store_true", help="small runs, to check the scripts")
    parser.add_argument("--out", type=Path, help="default: results, unless --quick")
    args = parser.parse_args()
    if unknown := set(args.names) - set(names()):
        parser.error(f"there is no {', '.join(sorted(unknown))}; choose from {', '.join(names())}")
    failed = []
    for name in args.names or names():
        command = [sys.executable, "-m", f"experiments.{name}", *["--quick"] * args.quick]
        command += ["--out", args.out.absolute() / name] if args.out else []
        start = time.perf_counter()
        if subprocess.run(command, cwd=HERE.parent).returncode:
            failed.append(name)
        print(f"{name}: {time.perf_counter() - start:.0f} s", file=sys.stderr)
    return f"failed: {', '.join(failed)}" if failed else 0


if __name__ == "__main__":
    sys.exit(main())
