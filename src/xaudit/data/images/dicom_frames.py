"""The planes of a DICOM file, and where they lie."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from pydicom import Dataset

from xaudit.data.images.grid import Grid

# DICOM's coordinates run to left, posterior and superior; nibabel's to right, anterior and superior.
_LPS_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])
_MAX_GAP_RATIO = 1.5  # of the widest gap between slices to the narrowest; a lost slice makes it 2
_MAX_TILT = 0.05  # between the direction cosines of two slices: about three degrees


@dataclass(frozen=True, eq=False)
class Frame:
    """One plane. A classic file has one, and an enhanced file has many."""

    dataset: Dataset
    index: int

    def group(self, name: str) -> Dataset:
        """What holds this functional group's attributes. A classic file holds them itself."""
        own = self.dataset.get("PerFrameFunctionalGroupsSequence") or []
        shared = self.dataset.get("SharedFunctionalGroupsSequence") or []
        for groups in [*own[self.index : self.index + 1], *shared]:
            if groups.get(name):
                return groups.get(name)[0]
        return self.dataset

    @cached_property
    def orientation(self) -> np.ndarray | None:
        """The directions along a row and down a column (DICOM PS3.3, C.7.6.2.1.1)."""
        cosines = _numbers(self.group("PlaneOrientationSequence").get("ImageOrientationPatient"), 6)
        if cosines is None or not np.cross(cosines[:3], cosines[3:]).any():
            return None
        return cosines.reshape(2, 3)

    @cached_property
    def position(self) -> np.ndarray | None:
        """Of the first pixel's centre."""
        holder = self.group("PlanePositionSequence")
        if holder is self.dataset and self.index > 0:
            return None  # the file's one position is that of its first frame
        return _numbers(holder.get("ImagePositionPatient"), 3)


def frames_of(dataset: Dataset) -> list[Frame]:
    count = int(dataset.get("NumberOfFrames") or 1)
    return [Frame(dataset, index) for index in range(count)]


def are_placed(frames: Sequence[Frame]) -> bool:
    """Whether the frames say enough to be turned. A radiograph or a film does not."""
    if len(frames) == 1:
        return frames[0].orientation is not None
    return all(frame.orientation is not None and frame.position is not None for frame in frames)


def arrange(frames: Sequence[Frame], axes: str) -> tuple[list[int], Grid]:
    """The order in which placed frames are stacked, and the grid of the stack."""
    orientations = np.array([frame.orientation for frame in frames])
    if np.abs(orientations - orientations[0]).max() > _MAX_TILT:
        raise ValueError("its slices face different ways, as when a localiser lies among them")
    across, down = orientations[0]
    normal = np.cross(across, down)
    measures = frames[0].group("PixelMeasuresSequence")

    if len(frames) == 1:
        order = [0]
        thickness = measures.get("SpacingBetweenSlices") or measures.get("SliceThickness") or 1
        step = normal * abs(float(thickness))
        if axes == "SPL":
            axes = "IPL"  # the same for an axial slice, and any other has the head at the top
    else:
        positions = np.array([frame.position for frame in frames])
        is_one_file = frames[0].dataset is frames[-1].dataset
        order = _order(positions @ normal, is_one_file=is_one_file)
        step = (positions[order[-1]] - positions[order[0]]) / (len(frames) - 1)

    origin = frames[order[0]].position
    spacing = _numbers(measures.get("PixelSpacing"), 2)
    if spacing is None or not spacing.all():
        spacing = np.ones(2)
    affine = np.eye(4)
    affine[:3, :3] = np.column_stack([step, down * spacing[0], across * spacing[1]])
    if origin is not None:
        affine[:3, 3] = origin
    shape = (len(frames), frames[0].dataset.Rows, frames[0].dataset.Columns)
    positioned = bool(affine[:3, 3].any())
    return order, Grid.of(shape, _LPS_TO_RAS @ affine, axes, x_first=False, positioned=positioned)


def _order(heights: np.ndarray, *, is_one_file: bool) -> list[int]:
    """Slices are ordered by where they lie, since file names and instance numbers need not say."""
    gaps = np.diff(np.sort(heights))
    if gaps.min() <= 0 or gaps.max() > _MAX_GAP_RATIO * gaps.min():
        raise ValueError(
            "its slices are unevenly spaced, so one is missing or repeated, or it holds several "
            "volumes"
        )
    if is_one_file and (np.diff(heights) < 0).all():
        return list(range(len(heights)))  # so that a box's z counts the file's own frames
    return np.argsort(heights).tolist()


def _numbers(attribute: Any, count: int) -> np.ndarray | None:
    """None where the attribute is absent, empty or incomplete."""
    numbers = np.array(attribute or [], float)
    return numbers if numbers.size == count else None
