"""Which images are copies of each other, or neighbouring slices of one person.

Two images are alike if their edges correlate, under some flip or quarter turn, far better than
either does with the other images. Scans that all look similar therefore link nothing.
"""

from itertools import combinations_with_replacement
from math import ceil

import numpy as np
from scipy.fft import dctn
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from xaudit.data.images.resizing import fitted

_SIDE = 48  # pixels to which an image is shrunk
_FREQUENCIES = 32  # the lowest, which are kept along each axis
_LEAST_CORRELATION = 0.8
_DISTANCE_RATIO = 0.4  # of the distance to the nearest tenth of all images
_YARDSTICKS = 1000  # images that stand in for all, to find that distance
_NEIGHBOURS = 40  # that may be one person's, so that the distance must be taken beyond them
_BLOCK = 1024  # images that are compared at once, which bounds memory


def thumbnail(pixels: np.ndarray) -> np.ndarray:
    """Cosine coefficients weighted by frequency, which stresses edges, at unit length.

    The transform is orthonormal and the mean has weight 0, so the dot product of two thumbnails
    is the correlation of the two sharpened images.
    """
    plane = fitted(pixels.mean(axis=0), (_SIDE, _SIDE))
    if np.ptp(plane) == 0:
        return np.zeros((_FREQUENCIES, _FREQUENCIES), np.float16)  # correlates with nothing
    edges = dctn(plane, norm="ortho")[:_FREQUENCIES, :_FREQUENCIES]
    down, across = np.ogrid[:_FREQUENCIES, :_FREQUENCIES]
    edges *= np.hypot(down, across)
    return (edges / np.linalg.norm(edges)).astype(np.float16)


def alike(thumbnails: np.ndarray, files: np.ndarray) -> np.ndarray:
    """A number for each image, shared along every chain of likeness and by slices of one file."""
    size = len(thumbnails)
    links = np.concatenate([_same_file_links(files), _likeness_links(thumbnails)])
    first, second = links.T
    graph = coo_array((np.ones(len(links), bool), (first, second)), shape=(size, size))
    _, components = connected_components(graph, directed=False)
    return components


def _same_file_links(files: np.ndarray) -> np.ndarray:
    """Each image, paired with the first slice of its file."""
    _, first_slices, file_numbers = np.unique(files, return_index=True, return_inverse=True)
    return np.column_stack([np.arange(len(files)), first_slices[file_numbers]])


def _likeness_links(thumbnails: np.ndarray) -> np.ndarray:
    """The pairs of images that correlate better than both of them need."""
    blocks = [slice(start, start + _BLOCK) for start in range(0, len(thumbnails), _BLOCK)]
    needed = _needed_correlations(thumbnails, blocks)
    links = []
    for rows, columns in combinations_with_replacement(blocks, 2):
        correlations = _correlations(thumbnails[rows], thumbnails[columns])
        is_alike = correlations > np.maximum(needed[rows, None], needed[columns])
        links.append(np.argwhere(is_alike) + np.array([rows.start, columns.start]))
    return np.concatenate(links)


def _needed_correlations(thumbnails: np.ndarray, blocks: list[slice]) -> np.ndarray:
    """For each image, the correlation above which another is far nearer to it than is usual."""
    size = len(thumbnails)
    yardsticks = thumbnails[:: ceil(size / _YARDSTICKS)]
    # Among a few images, the nearest tenth could all be one person's: look up to three quarters out.
    quantile = float(np.clip(1 - _NEIGHBOURS / size, 0.25, 0.9))
    usual = [
        np.quantile(_correlations(thumbnails[block], yardsticks), quantile, axis=1)
        for block in blocks
    ]
    usual_distance = 1 - np.concatenate(usual)
    return np.maximum(1 - _DISTANCE_RATIO * usual_distance, _LEAST_CORRELATION)


def _correlations(some: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each pair, the best of eight views: four flips, each with and without a transpose.

    A flip only changes the sign of the cosines that are odd along its axis. So split the dot product
    into the terms that are even, odd across, odd down and odd both ways. With a = ±1 and d = ±1 for
    the two flips, it is

        even + a·across + d·down + a·d·both.

    The best with a = d is even + |across + down| + both, and with a = -d it is
    even + |across - down| - both. One product thus serves four views.
    """
    other_parts = _by_parity(others).swapaxes(2, 3)
    best = []
    for view in (some, some.swapaxes(1, 2)):
        (even, across), (down, both) = _by_parity(view) @ other_parts
        same_signs = np.abs(across + down) + both
        opposite_signs = np.abs(across - down) - both
        best.append(even + np.maximum(same_signs, opposite_signs))
    plain, transposed = best
    return np.maximum(plain, transposed)


def _by_parity(thumbnails: np.ndarray) -> np.ndarray:
    """Even and odd rows × even and odd columns × images × coefficients."""
    half = _FREQUENCIES // 2
    paired = thumbnails.reshape(len(thumbnails), half, 2, half, 2)
    parity_first = paired.transpose(2, 4, 0, 1, 3)
    return parity_first.reshape(2, 2, len(thumbnails), half * half).astype(np.float32)
