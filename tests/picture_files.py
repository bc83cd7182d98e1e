"""PNG files and ICC profiles written from their standards, and colour arithmetic to check by."""

import struct
import zlib
from itertools import product

import numpy as np

# White, red, green and blue.
SRGB = (0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)
P3 = (0.3127, 0.329, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06)
BT2020 = (0.3127, 0.329, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046)
D50 = np.array([0.9642, 1, 0.8249])
BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)


def encoded(light):
    light = np.clip(light, 0, 1)
    return np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def decoded(values):
    return np.where(values < 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def to_xyz(points):
    """The matrix from linear RGB to XYZ under D50."""
    white, *primaries = ([x / y, 1, (1 - x - y) / y] for x, y in np.reshape(points, (4, 2)))
    matrix = np.transpose(primaries) * np.linalg.solve(np.transpose(primaries), white)
    return (
        np.linalg.inv(BRADFORD) @ np.diag(BRADFORD @ D50 / (BRADFORD @ white)) @ BRADFORD @ matrix
    )


def in_srgb(light, points):
    return encoded(light @ (np.linalg.inv(to_xyz(SRGB)) @ to_xyz(points)).T)


def _fixed(numbers):
    return np.rint(65536 * np.array(numbers)).astype(">i4").tobytes()


def _profile(space, tags, kind=b"mntr", connection=b"XYZ "):
    tags = {b"wtpt": b"XYZ \0\0\0\0" + _fixed(D50), **tags}
    table, body = struct.pack(">I", len(tags)), b""
    for name, data in tags.items():
        table += struct.pack(">4sII", name, 132 + 12 * len(tags) + len(body), len(data))
        body += data + bytes(-len(data) % 4)
    size = 128 + len(table) + len(body)
    head = struct.pack(">I4xI4s4s4s12x4s28x", size, 0x2400000, kind, space, connection, b"acsp")
    return (head + _fixed(D50)).ljust(128, b"\0") + table + body


def _curve(gamma):
    entries = 65535 * decoded(np.linspace(0, 1, 1024)) if gamma is None else [256 * gamma]
    return struct.pack(">4s4xI", b"curv", len(entries)) + np.rint(entries).astype(">u2").tobytes()


def rgb_profile(points, gamma=None):
    """With no gamma, it has sRGB's curve."""
    tags = {}
    for name, xyz in zip((b"r", b"g", b"b"), to_xyz(points).T, strict=True):
        tags |= {name + b"XYZ": b"XYZ \0\0\0\0" + _fixed(xyz), name + b"TRC": _curve(gamma)}
    return _profile(b"RGB ", tags)


def grey_profile(gamma=None):
    return _profile(b"GRAY", {b"kTRC": _curve(gamma)})


def cmyk_profile():
    """A press with muddy inks."""
    c, m, y, k = np.transpose(list(product([0, 1], repeat=4)))
    lab = [100 * (1 - 0.4 * c) * (1 - 0.5 * m) * (1 - k), 128 + (50 * m - 25 * c) * (1 - k)]
    table = np.transpose([2.55 * lab[0], lab[1], 128 + (60 * y - 35 * c) * (1 - k)])
    ramp = bytes(range(256))
    lut = b"mft1\0\0\0\0\4\3\2\0" + _fixed(np.eye(3)) + 4 * ramp
    lut += np.uint8(table.round()).tobytes() + 3 * ramp
    return _profile(b"CMYK", {b"A2B0": lut}, b"prtr", b"Lab ")


def _chunks(chunks):
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        len(data).to_bytes(4) + name.encode() + data + zlib.crc32(name.encode() + data).to_bytes(4)
        for name, data in [*chunks, ("IEND", b"")]
    )


def _header(pixels, depth=None):
    height, width, channels = np.atleast_3d(pixels).shape
    kind = {1: 0, 2: 4, 3: 2, 4: 6}[channels]
    return "IHDR", struct.pack(">IIBB3x", width, height, depth or 8 * pixels.itemsize, kind)


def _rows(pixels, depth=None):
    rows = pixels.astype(pixels.dtype.newbyteorder(">"))
    if depth:
        bits = np.unpackbits(pixels[..., None], axis=-1)[..., -depth:]
        rows = np.packbits(bits.reshape(len(pixels), -1), axis=1)
    return zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows))


def png(pixels, depth=None, **chunks):
    return _chunks([_header(pixels, depth), *chunks.items(), ("IDAT", _rows(pixels, depth))])


def apng(default, frames, **chunks):
    """Each frame is (pixels, x, y, disposal, blend), and lasts 50 ms. The default is not one."""
    parts = [_header(default), *chunks.items(), ("acTL", struct.pack(">II", len(frames), 0))]
    parts.append(("IDAT", _rows(default)))
    for index, (pixels, x, y, *operations) in enumerate(frames):
        control = 2 * index, *pixels.shape[1::-1], x, y, 1, 20, *operations
        parts.append(("fcTL", struct.pack(">5I2H2B", *control)))
        parts.append(("fdAT", (2 * index + 1).to_bytes(4) + _rows(pixels)))
    return _chunks(parts)
