"""Drawings of shapes and of other things, made without the code that draws for training."""

from io import BytesIO

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from neurosim.stimuli.scenes import Truth
from neurosim.stimuli.shapes import bounds, compact_layout, shape

FINE = 8  # Drawings are made this many times too large, and averaged down.
FILTERS = ("nearest", "box", "bilinear", "bicubic", "lanczos")
STYLES = ("black", "grey", "colour", "light on dark", "JPEG")

# The large shapes' corners, as x and y in turn, on a side of 17.
OUTLINES = {
    "square": (0, 0, 17, 0, 17, 17, 0, 17, 0, 5, 5, 5, 5, 12, 12, 12, 12, 5, 0, 5),
    "ell": (0, 0, 5, 0, 5, 12, 17, 12, 17, 17, 0, 17),
    "cross": (6, 0, 11, 0, 11, 6, 17, 6, 17, 11, 11, 11, 11, 17, 6, 17, 6, 11, 0, 11, 0, 6, 6, 6),
    "arrow": (3.5, 0, 17, 0, 17, 13.5, 12, 8.5, 3.5, 17, 0, 17, 0, 13.5, 8.5, 5),
    "arm": (0, 0, 11, 0, 11, 12, 17, 12, 17, 17, 6, 17, 6, 5, 0, 5),
    "triangle": (17, 0, 17, 17, 0, 17),
}


def polygon(points, side):
    """Fill an outline, given as complex numbers, that is scaled to be `side` pixels long."""
    points = points - complex(points.real.min(), points.imag.min())
    points *= (side * FINE - 1) / max(points.real.max(), points.imag.max())
    picture = Image.new("1", (side * FINE,) * 2)
    ImageDraw.Draw(picture).polygon([(each.real, each.imag) for each in points], fill=1)
    ink = np.array(picture)
    return ink[bounds(ink)].astype(np.float32)


def fine_shape(name, side, rng):
    """Draw a shape's polygon, or rescale either of its bitmaps by any filter."""
    source = rng.choice(["small", "large", "polygon"])
    if source == "polygon":
        return polygon(np.array(OUTLINES[name], float).view(complex), side)
    # A bitmap is rescaled either straight to its size, or to the fine grid. A margin softens it.
    coarse, bare = rng.choice([1, FINE]), shape(name, source)
    bitmap = Image.fromarray(np.pad(bare, rng.integers(2)).astype(np.float32))
    length = round(side * FINE / coarse * bitmap.width / len(bare))
    method = Image.Resampling[rng.choice(FILTERS).upper()]
    ink = np.asarray(bitmap.resize((length, length), method)).clip(0, 1)
    return ink.repeat(coarse, 0).repeat(coarse, 1)


def fine_other(kind, side, rng):
    """Draw something that is none of the six shapes, at any angle."""
    turn, around = np.exp(2j * np.pi * rng.random()), np.linspace(0, 2 * np.pi, 120, endpoint=False)
    circle = np.exp(1j * around)
    match kind:
        case "disc":
            points = circle
        case "hexagon":
            points = circle[::20]
        case "blob":
            waves = [
                rng.uniform(0, 0.2) * np.cos(n * around + rng.uniform(0, 7)) for n in range(2, 6)
            ]
            points = circle * (1 + sum(waves))
        case "star":
            points = circle[::12] * np.resize([1, rng.uniform(0.4, 0.6)], 10)
        case "crescent":
            points = np.where(circle.real < 0, circle, -0.3 * circle.real + 1j * circle.imag)
        case "heart":
            height = sum(k * np.cos(n * around) for n, k in enumerate((13, -5, -2, -1), 1))
            points = 16 * np.sin(around) ** 3 - 1j * height
        case "letter":
            letter = str(rng.choice(list("ABEFGHKMNRSUVWXY")))
            picture = Image.new("L", (400, 400))
            font = ImageFont.load_default(250)
            ImageDraw.Draw(picture).text((50, 50), letter, 255, font, stroke_width=8)
            picture = picture.crop(picture.getbbox())
            size = [round(each * side * FINE / max(picture.size)) for each in picture.size]
            return np.asarray(picture.resize(size), np.float32) / 255
    return polygon(points * turn, side)


def places(layout, rng):
    """Give the (y, x) of a group's members, with 1 as the distance between neighbours."""
    count = int(rng.integers(3, 8))
    match layout:
        case "alone":
            cells = [(0, 0)]
        case "block":
            cells = np.argwhere(compact_layout(rng.integers(2, 10)))
        case "long row":
            cells = [(0, n) for n in range(count + 3)]
        case "slanting line":
            slope = rng.uniform(0.3, 0.9) * rng.choice([-1, 1])
            cells = [(slope * n, n) for n in range(count + 1)]
        case "staggered rows":
            cells = [(n % 2, n / 2) for n in range(count + 2)]
        case "wide field":
            cells = list(np.ndindex(rng.integers(2, 4), rng.integers(6, 8)))
    cells = np.array(cells, float)[:, :: rng.choice([1, -1])]
    return cells - cells.min(0)


def picture(ink, cells, pitch, style, rng):
    """Put a fine drawing in each cell, at a random offset. Give the image and the ink's centre."""
    corners = np.rint(FINE * (cells * pitch + 12 + rng.random(2))).astype(int)
    height, width = (corners.max(0) + ink.shape) // FINE + 13
    fine = np.zeros((height * FINE, width * FINE), np.float32)
    for y, x in corners:
        fine[y : y + ink.shape[0], x : x + ink.shape[1]] += ink
    cover = np.asarray(Image.fromarray(fine.clip(0, 1)).reduce(FINE))
    y, x = (corners.min(0) + corners.max(0) + ink.shape) / 2 / FINE - 0.5
    return styled(cover, style, rng), x, y


def styled(cover, style, rng):
    """Colour some ink, and round it to 8 bits."""
    ink, ground = np.zeros(3), np.ones(3)
    if style == "grey":
        ink, ground = ink + rng.uniform(0.3, 0.6), ground * rng.uniform(0.8, 1)
    elif style == "colour":
        ink, ground = rng.permutation([0.9, 0.1, rng.uniform(0, 0.6)]), rng.uniform(0.85, 1, 3)
    elif style == "light on dark":
        ink, ground = ground * rng.uniform(0.6, 1), ink + rng.uniform(0, 0.2)
    image = np.uint8(np.rint(255 * (ground + cover[..., None] * (ink - ground))))
    if style == "JPEG":
        file = BytesIO()
        Image.fromarray(image).save(file, "JPEG", quality=int(rng.integers(70, 96)))
        image = np.asarray(Image.open(file))
    return image


def shape_drawing(name, side, layout, rng, gap=None):
    """Draw a shape alone or in a like group, by default with gaps of 0.2 to 0.6 of its side."""
    pitch, style = side + (gap or side * rng.uniform(0.2, 0.6)), rng.choice(STYLES)
    image, x, y = picture(fine_shape(name, side, rng), places(layout, rng), pitch, style, rng)
    return image, (Truth(name, "singular" if layout == "alone" else "plural", x, y),)


def other_drawing(kind, side, rng):
    """Draw one thing that should not be named."""
    return picture(fine_other(kind, side, rng), places("alone", rng), 0, rng.choice(STYLES), rng)[0]
