"""A region is brought onto its scan's grid, or refused where that would take a guess."""

from collections.abc import Sequence
from typing import NoReturn

import numpy as np

from xaudit.data.images.grid import Grid
from xaudit.data.images.scan import Scan
from xaudit.errors import InputError

_TOLERANCE = 0.3  # voxels by which two headers may round the same place differently
_WHICH_AXES = (
    'Set `regions_in = "file"` if it follows the axes of the file, or "view" if it follows those '
    "that `axes` gives."
)


def grid_for_outline(scan: Scan, origin: str) -> Grid | None:
    """The grid in whose file an outline counts its pixels, or None if it counts those of the view."""
    grid = scan.read_header().grid
    if grid is None or scan.reading.regions_in == "view":
        return None
    # Whoever drew on a NIfTI slice first made a picture of it, which may have stood any way up.
    is_nifti_slice = grid.x_first and len(grid.file_shape) == 2
    if is_nifti_slice and not scan.reading.regions_in and _is_turned(grid):
        raise InputError(f"{origin} is on a slice that is turned as it is read. {_WHICH_AXES}")
    return grid


def _is_turned(grid: Grid) -> bool:
    numbered = np.arange(np.prod(grid.file_shape)).reshape(grid.file_shape)
    return not np.array_equal(grid.view_of_file(numbered), numbered)


def place(
    values: np.ndarray,
    grid: Grid | None,
    scan: Scan,
    shape: tuple[int, ...],
    *,
    name: str,
    is_array: bool,
) -> np.ndarray:
    """A mask's values, laid out like the scan's.

    Args:
        values: The mask, as it was decoded.
        grid: Its geometry, if it has any.
        scan: The scan that it belongs to.
        shape: That of one channel of the scan's raw values.
        name: The mask's name, for messages.
        is_array: Whether it is an array, which may have come from any library's reader.
    """
    scan_grid = scan.read_header().grid
    if grid and scan_grid:
        return _between_grids(values, grid, scan_grid, scan, shape, name)

    # Without both geometries, only the order of the voxels is left to go by.
    by_file = [values if grid is None else grid.file_of_view(values)]
    either_is_array = is_array or scan.is_array
    if either_is_array and any(each and each.x_first for each in (grid, scan_grid)):
        by_file.insert(0, by_file[0].T)  # nibabel's arrays have x first
    if scan_grid:
        fitting = [each for each in by_file if each.shape == scan_grid.file_shape]
        by_file = [scan_grid.view_of_file(each) for each in fitting]
    by_file = [each for each in by_file if each.shape == shape]
    by_view = [values] if values.shape == shape else []

    # A viewer shows a DICOM slice as it is stored, and pydicom gives it so.
    is_dicom_slice = scan_grid is not None and not scan_grid.x_first and len(shape) == 2
    if scan.reading.regions_in == "view":
        readings = by_view
    elif scan.reading.regions_in == "file" or is_dicom_slice:
        readings = by_file[:1]
    else:
        readings = by_file + by_view
    if not readings:
        _refuse_shape(name, values.shape, shape)
    if not all(np.array_equal(each, readings[0]) for each in readings):
        raise InputError(
            f"{name} or its scan does not say where it lies, and the other is turned as it is "
            f"read. {_WHICH_AXES}"
        )
    return readings[0]


def _between_grids(
    values: np.ndarray, grid: Grid, scan_grid: Grid, scan: Scan, shape: tuple[int, ...], name: str
) -> np.ndarray:
    regions_in = scan.reading.regions_in
    are_positioned = grid.positioned and scan_grid.positioned
    # A made-up affine can put a small mask anywhere inside a scan.
    is_affine_usable = are_positioned or grid.view_shape == scan_grid.view_shape
    if is_affine_usable:
        indices = _nearest_voxels(grid, scan_grid)
        if indices is not None:
            return _take(values.reshape(grid.view_shape), indices).reshape(shape)

    have_one_shape = grid.file_shape == scan_grid.file_shape
    # Copying voxel for voxel then comes to the same as trusting the directions.
    run_alike = np.array_equal(grid.turn_from_file, scan_grid.turn_from_file)
    if have_one_shape and (regions_in == "file" or (run_alike and not are_positioned)):
        return scan_grid.view_of_file(grid.file_of_view(values))
    if regions_in == "view" and values.shape == shape:
        return values
    remedy = "Resample it to the scan's own grid."
    if have_one_shape:
        remedy += ' If only its header is wrong, set `regions_in = "file"` to go voxel by voxel.'
    raise InputError(
        f"{name} does not lie on the grid of {scan.name}: their shapes or affines differ. {remedy}"
    )


def _nearest_voxels(grid: Grid, scan_grid: Grid) -> list[np.ndarray] | None:
    """Along each axis of the scan's view, the mask's index for each voxel.

    None unless one grid is a part of the other, or covers the same field at another resolution.
    Any other pair, such as an atlas and a scan that was not registered to it, overlaps by chance.
    """
    to_mask = np.linalg.inv(grid.view_affine) @ scan_grid.view_affine
    steps = np.diag(to_mask)[:3]
    drift = np.abs(to_mask[:3, :3] - np.diag(steps)) @ (np.array(scan_grid.view_shape) - 1)
    if drift.max() > _TOLERANCE:
        return None
    indices = []
    for axis, length in enumerate(grid.view_shape):
        centres = to_mask[axis, 3] + steps[axis] * np.arange(scan_grid.view_shape[axis])
        nearest = np.floor(centres + 0.5).astype(int)
        if _are_nested(centres, nearest, length):
            indices.append(nearest)
        elif _span_the_same(centres, abs(steps[axis]), length):
            indices.append(nearest.clip(0, length - 1))
        else:
            return None
    return indices


def _are_nested(centres: np.ndarray, nearest: np.ndarray, length: int) -> bool:
    coincide = np.abs(centres - nearest).max() <= _TOLERANCE
    have_one_size = (np.abs(np.diff(nearest)) == 1).all()
    scan_is_inside = nearest.min() >= 0 and nearest.max() < length
    mask_is_inside = nearest.min() <= 0 and nearest.max() >= length - 1
    return bool(coincide and have_one_size and (scan_is_inside or mask_is_inside))


def _span_the_same(centres: np.ndarray, step: float, length: int) -> bool:
    if len(centres) == length:
        return False  # at the same resolution, this is a shift
    edges = np.array([centres.min() - step / 2, centres.max() + step / 2])
    coarser_voxel = max(step, 1)
    return bool(np.abs(edges - [-0.5, length - 0.5]).max() <= coarser_voxel)


def _take(values: np.ndarray, indices: Sequence[np.ndarray]) -> np.ndarray:
    """The values at these indices along each axis, and 0 beyond the mask's edge."""
    for axis, wanted in enumerate(indices):
        length = values.shape[axis]
        if np.array_equal(wanted, np.arange(length)):
            continue
        values = values.take(wanted, axis, mode="clip")
        is_outside = (wanted < 0) | (wanted >= length)
        np.moveaxis(values, axis, 0)[is_outside] = 0
    return values


def _refuse_shape(name: str, shape: tuple[int, ...], needed: tuple[int, ...]) -> NoReturn:
    raise InputError(
        f"{name} has shape {shape}, but its scan has {needed}. Resample it to the scan's own grid."
    )
