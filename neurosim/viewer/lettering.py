"""Users' own text in figures, in whatever script it is written."""

from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import groupby
from math import ceil

from matplotlib import font_manager
from matplotlib.font_manager import FontEntry, FontProperties
from matplotlib.text import Text
from PIL import Image, ImageDraw, ImageFont


def make_legible(texts: Iterable[Text]) -> None:
    """Draw the letters that a text's font lacks in an installed one, or else as their codes."""
    for text in texts:
        if text.get_text().isascii():
            continue
        spelt = list(_spelt(text.get_text(), font_manager.findfont(text.get_fontproperties())))
        families = [*text.get_fontfamily(), *(font.name for _, font in spelt if font)]
        text.set_text("".join(letters for letters, _ in spelt))
        text.set_fontfamily(list(dict.fromkeys(families)))


@lru_cache(1024)
def stencil(text: str, size: int, bold: bool = False) -> Image.Image:
    """Give one line of text as a mask, with the same care for its letters. `size` is in pixels."""
    own = font_manager.findfont(FontProperties(family="DejaVu Sans", weight=700 if bold else 400))
    letters = _spelt(" ".join(text.split()), own)
    runs = [
        ("".join(letter for letter, _ in run), _font(file, size))
        for file, run in groupby(letters, lambda each: each[1].fname if each[1] else own)
    ]
    widths = [font.getlength(run) for run, font in runs]
    mask = Image.new("L", (ceil(sum(widths)) + 1, ceil(1.25 * size)))
    for index, (run, font) in enumerate(runs):
        ImageDraw.Draw(mask).text((sum(widths[:index]), size), run, 255, font, anchor="ls")
    return mask


def _spelt(text: str, file: str) -> Iterator[tuple[str, FontEntry | None]]:
    """Yield each letter or its code, and the font that it needs if the one in `file` lacks it."""
    own = font_manager.get_font(file)
    for letter in text:
        if letter.isascii() or own.get_char_index(ord(letter)):
            yield letter, None
        else:
            font = _font_with(letter)
            yield letter if font else ascii(letter)[1:-1], font


@cache
def _font_with(letter: str) -> FontEntry | None:
    for font in font_manager.fontManager.ttflist:
        # Last Resort has every letter, as a box.
        usual = font.style == "normal" and font.weight == 400 and "Last Resort" not in font.name
        if usual and font_manager.get_font(font.fname).get_char_index(ord(letter)):
            return font
    return None


@cache
def _font(file: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(file, size)
