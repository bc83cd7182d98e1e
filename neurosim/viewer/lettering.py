"""Users' own text in figures, in whatever script it is written."""

from collections.abc import Iterable
from functools import cache

from matplotlib import font_manager
from matplotlib.text import Text


def make_legible(texts: Iterable[Text]) -> None:
    """Draw the letters that a text's font lacks in an installed one, or else as their codes."""
    for text in texts:
        if text.get_text().isascii():
            continue
        own = font_manager.get_font(font_manager.findfont(text.get_fontproperties()))
        letters, families = [], list(text.get_fontfamily())
        for letter in text.get_text():
            if not (letter.isascii() or own.get_char_index(ord(letter))):
                family = _family_with(letter)
                families += [family] if family and family not in families else []
                letter = letter if family else ascii(letter)[1:-1]
            letters.append(letter)
        text.set(text="".join(letters), fontfamily=families)


@cache
def _family_with(letter: str) -> str | None:
    for font in font_manager.fontManager.ttflist:
        # Last Resort has every letter, as a box.
        usual = font.style == "normal" and font.weight == 400 and "Last Resort" not in font.name
        if usual and font_manager.get_font(font.fname).get_char_index(ord(letter)):
            return font.name
    return None
