"""The report's procedures written out literally. Tests and benchmarks hold the package to them."""

import math

import numpy as np
from scipy import ndimage


def norm(matrix):
    matrix = np.array(matrix, float)
    return matrix / np.abs(matrix).sum()


def log_filter(sigma):
    """Eq. 3."""
    o, width = 5 * sigma // 2, 5 * sigma
    r2 = [[(i - o) ** 2 + (j - o) ** 2 for j in range(width)] for i in range(width)]
    return norm([[(1 - r / sigma**2) * math.exp(-r / sigma**2) for r in row] for row in r2])


def gabor_filter(sigma, theta):
    """Eq. 11."""
    w = math.floor(8 * sigma / math.sqrt(2))
    o, cos, sin = w // 2, math.cos(theta), math.sin(theta)
    matrix = np.zeros((w, w))
    for i, j in np.ndindex(w, w):
        along = (j - o) * cos + (i - o) * sin
        r = along**2 + ((o - j) * sin + (i - o) * cos) ** 2
        matrix[i, j] = math.exp(-r / (2 * sigma**2)) * math.cos(-2 * math.pi / sigma * along)
    return norm(matrix)


FILTERS = [
    norm([[1]]),
    norm([[-1, 2, -1]]),
    norm([[-1], [2], [-1]]),
    log_filter(1),
    log_filter(2),
    *(gabor_filter(2, k * math.pi / 6) for k in (1, 3, 5)),
]


def filtered(image, sigma):
    """Eqs. 1, 2 and 6 or 7, before the modulus."""
    stretched = (image - image.min()) * 255 / (image.max() - image.min()) - 128
    kernel = log_filter(sigma)
    padded = np.pad(stretched.astype(float), len(kernel) // 2, constant_values=127)
    result = np.zeros(image.shape)
    for i, j in np.ndindex(image.shape):
        result[i, j] = (padded[i : i + len(kernel), j : j + len(kernel)] * kernel[::-1, ::-1]).sum()
    return result


def spectral_histogram(window):
    responses = [ndimage.convolve(window.astype(float), f, mode="nearest") for f in FILTERS]
    return np.concatenate(
        [np.bincount(np.rint(r).astype(int).ravel() + 255, minlength=511) for r in responses]
    )


def chi_squared(first, second):
    """Eq. 12."""
    total = first + second
    return ((first - second)[total > 0] ** 2 / total[total > 0]).sum()


def texture_map(grey, templates):
    """§3.2, pixel by pixel, on an image of 0…255. Gives the categories and their χ²."""
    padded = np.pad(grey, 3, constant_values=255)
    histograms = np.ascontiguousarray(templates.histograms.T)
    category, distance = np.zeros(grey.shape, int), np.zeros(grey.shape)
    for i, j in np.ndindex(grey.shape):
        histogram = spectral_histogram(padded[i : i + 7, j : j + 7])
        distances = [chi_squared(histogram, template) for template in histograms]
        category[i, j], distance[i, j] = templates.categories[np.argmin(distances)], min(distances)
    return category, distance


def boundary_map(category, distance, confusable):
    boundary = np.zeros(category.shape, bool)
    for pixel in np.ndindex(category.shape):
        for di, dj in ((-1, 0), (1, 0), (0, -1), (0, 1)):
            other = pixel[0] + di, pixel[1] + dj
            if 0 <= other[0] < category.shape[0] and 0 <= other[1] < category.shape[1]:
                pair = {category[pixel], category[other]}
                if len(pair) == 2 and pair not in map(set, confusable):
                    boundary[pixel] |= distance[pixel] > distance[other]
    return boundary


def next_ply(layer, ply, weight, bias):
    """§2.1, unit by unit. Plies are (feature, y, x)."""
    cells = ply.shape[1] // 2 if layer % 2 else ply.shape[1] - 1
    above = np.zeros((len(bias), cells, cells))
    for f, y, x in np.ndindex(above.shape):
        if layer % 2:
            total = weight[f] * ply[f, 2 * y : 2 * y + 2, 2 * x : 2 * x + 2].sum()
        else:
            total = sum(ply[:, y + i, x + j] @ weight[i, j, :, f] for i, j in np.ndindex(2, 2))
        above[f, y, x] = (1 + math.tanh((total + bias[f]) / 2)) / 2
    return above


def plain_torch_loss(layers, plies, labels):
    """The summed cross-entropy of one full batch of (example, feature, y, x), in stock torch."""
    import torch
    from torch.nn import functional

    for layer, (weight, bias) in enumerate(layers):
        if layer % 2:
            sums = 4 * functional.avg_pool2d(plies, 2) * weight[:, None, None] + bias[:, None, None]
        else:
            sums = functional.conv2d(plies, weight.permute(3, 2, 0, 1).contiguous(), bias)
        plies = torch.sigmoid(sums)
    targets = torch.eye(len(bias))[labels]
    return functional.binary_cross_entropy_with_logits(sums.flatten(1), targets, reduction="sum")
