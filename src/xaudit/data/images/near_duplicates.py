"""Which images are copies of each other, or neighbouring slices of one person.

Two images are alike if their edges correlate, under some flip or quarter turn, far better than
either does with the other images. Scans that all look similar therefore link nothing.
"""

import numpy as np
from scipy.fft import dctn
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from xaudit.data.cohort import Floats, Ints
from xaudit.data.images.scan import fitted

_SIDE, _FREQUENCIES = 48, 32
_LEAST_CORRELATION = 0.8
_RATIO = 0.4  # of the distance to the nearest tenth of all images
_YARDSTICKS = 1000
_BLOCK = 1024


def thumbnail(pixels: np.ndarray) -> np.ndarray:
    """Cosine coefficients weighted by frequency, which stresses edges, at unit length."""
    plane = fitted(pixels.mean(axis=0), (_SIDE, _SIDE))
    edges = dctn(plane, norm="ortho")[:_FREQUENCIES, :_FREQUENCIES]
    edges *= np.hypot(*np.ogrid[:_FREQUENCIES, :_FREQUENCIES])
    return (edges / (np.linalg.norm(edges) if np.ptp(plane) > 0 else np.inf)).astype(np.float16)


def _by_parity(thumbnails: Floats) -> Floats:
    """Even and odd rows × even and odd columns × images × coefficients."""
    half = _FREQUENCIES // 2
    parts = thumbnails.reshape(-1, half, 2, half, 2).transpose(2, 4, 0, 1, 3)
    return parts.reshape(2, 2, len(thumbnails), -1).astype(np.float32)


def _correlations(some: Floats, others: Floats) -> Floats:
    """The best of eight views.

    A flip only changes the sign of the odd cosines, so one product in four parts serves four views.
    """
    best, theirs = [], _by_parity(others).swapaxes(2, 3)
    for turned in (some, some.swapaxes(1, 2)):
        (even, across), (down, both) = _by_parity(turned) @ theirs
        best.append(even + np.maximum(np.abs(across + down) + both, np.abs(across - down) - both))
    return np.maximum(*best)


def alike(thumbnails: Floats, files: Ints) -> Ints:
    """A number for each image, shared along every chain of likeness and by slices of one file."""
    size = len(thumbnails)
    yardsticks = thumbnails[:: -(-size // _YARDSTICKS)]
    starts = range(0, size, _BLOCK)
    # Among a few images, the nearest tenth could all be one person's.
    share = float(np.clip(1 - 40 / size, 0.25, 0.9))
    usual = [
        np.quantile(_correlations(thumbnails[at : at + _BLOCK], yardsticks), share, axis=1)
        for at in starts
    ]
    needed = np.maximum(1 - _RATIO * (1 - np.concatenate(usual)), _LEAST_CORRELATION)
    _, first_slice, file = np.unique(files, return_index=True, return_inverse=True)
    pairs = [np.column_stack([np.arange(size), first_slice[file]])]
    for first in starts:
        for second in starts[first // _BLOCK :]:
            rows, columns = slice(first, first + _BLOCK), slice(second, second + _BLOCK)
            found = _correlations(thumbnails[rows], thumbnails[columns])
            pairs.append(
                np.argwhere(found > np.maximum(needed[rows, None], needed[columns]))
                + np.array([first, second])
            )
    links = np.concatenate(pairs)
    graph = coo_array((np.ones(len(links), bool), tuple(links.T)), (size, size))
    return connected_components(graph, directed=False)[1]
