"""The interactive page: one HTML file that holds its data, its script and its style."""

import base64
import html
import json
from importlib.resources import files
from pathlib import Path
from string import Template

import numpy as np
from matplotlib import colormaps

from neurosim.core.errors import InputError
from neurosim.core.files import PathLike
from neurosim.recording.reader import Recording
from neurosim.viewer.glossary import GLOSSARY, OF_TRIALS
from neurosim.viewer.packing import deflated
from neurosim.viewer.page_data import describe
from neurosim.viewer.page_pair import describe_pair

MEGABYTES = 5.0
_FIXED_BYTES = 200_000  # The script and the style, with room for error in the data's estimate.


def write_page(
    recording: Recording,
    path: PathLike,
    other: Recording | None = None,
    megabytes: float = MEGABYTES,
    force: bool = False,
) -> list[str]:
    """Write a page of a recording, or of two side by side.

    Data are left out as far as is needed to keep the page to about `megabytes`. Returns the page's
    notes on what was.
    """
    if not 1 <= megabytes <= 200:
        raise InputError(f"megabytes must be from 1 to 200, not {megabytes}")
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"a browser would not open {path} as a page; end the name in .html")
    recordings = [recording] if other is None else [recording, other]
    with recording.writing(path, force) as draft:
        budget = (0.97e6 * megabytes - _FIXED_BYTES) / len(recordings)
        runs = [describe(each, budget) for each in recordings]
        if other is not None and other.path.name == recording.path.name:
            for run, which in zip(runs, ("first", "second"), strict=True):
                run["name"] += f" ({which})"
        named = {run["name"]: each for run, each in zip(runs, recordings, strict=True)}
        pair = None if other is None else describe_pair(named)
        palettes = {
            role: colormaps[name](np.arange(256), bytes=True).ravel().tolist()
            for role, name in (("sequential", "cividis"), ("diverging", "RdBu_r"))
        }
        unused = () if any("trial" in run for run in runs) else OF_TRIALS
        glossary = {term: meaning for term, meaning in GLOSSARY.items() if term not in unused}
        page = _assemble(
            " and ".join(named), runs=runs, pair=pair, palettes=palettes, glossary=glossary
        )
        draft.write_text(page, encoding="utf-8", errors="replace")
    return [f"{run['name']}: {note}" for run in runs for note in run["notes"]]


def _assemble(title: str, **data: object) -> str:
    """Fill the template. An import map lets the modules import each other with no bundler."""
    web = files("neurosim.viewer") / "web"
    modules = {
        f"neurosim/{file.name}": "data:text/javascript;charset=utf-8;base64,"
        + base64.b64encode(file.read_bytes()).decode()
        for file in sorted(web.iterdir(), key=str)
        if file.name.endswith(".js")
    }
    return Template((web / "page.html").read_text(encoding="utf-8")).substitute(
        title=html.escape(title),
        style=(web / "page.css").read_text(encoding="utf-8"),
        imports=json.dumps({"imports": modules}),
        data=deflated(json.dumps(data, separators=(",", ":"), allow_nan=False).encode()),
    )
