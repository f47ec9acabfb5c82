"""Where a file's voxels lie in the body, and the turn that makes every file's axes point alike."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Grid:
    """The geometry of a volume, or of a plane, which is a volume one voxel thick.

    The file stores its voxels along its own axes. The view is the same voxels, swapped and flipped
    to point where the spec's `axes` says.
    """

    shape: tuple[int, ...]  # as stored, always with three axes
    affine: np.ndarray  # from a stored index to millimetres right, anterior and superior
    turn: np.ndarray  # for each stored axis: its place in the view, and -1 if it is flipped
    x_first: bool  # whether it is stored as x, y, z, like NIfTI; DICOM has slice, row, column
    positioned: bool  # whether the file says where in the scanner it lies

    @staticmethod
    def of(
        shape: tuple[int, ...], affine: np.ndarray, axes: str, *, x_first: bool, positioned: bool
    ) -> "Grid":
        """`axes` is where the view's axes are to point, such as "SPL": superior, posterior, left."""
        from nibabel import orientations

        stored = orientations.io_orientation(affine)
        if np.isnan(stored).any():
            raise ValueError("its header gives an axis no direction")
        turn = orientations.ornt_transform(stored, orientations.axcodes2ornt(tuple(axes)))
        return Grid(tuple(map(int, shape)), affine, turn.astype(int), x_first, positioned)

    @property
    def view_shape(self) -> tuple[int, ...]:
        """With three axes, also for a plane."""
        return tuple(self.shape[axis] for axis in self._stored_axes)

    @property
    def view_affine(self) -> np.ndarray:
        """From an index of the view to millimetres."""
        from nibabel import orientations

        return self.affine @ orientations.inv_ornt_aff(self.turn, self.shape)

    @property
    def file_shape(self) -> tuple[int, ...]:
        """The file's own (depth ×) height × width: z, y and x."""
        shape = self.shape[::-1] if self.x_first else self.shape
        return _without_thickness(shape)

    @property
    def turn_from_file(self) -> np.ndarray:
        """The turn, for the file's z, y and x."""
        return self.turn[::-1] if self.x_first else self.turn

    def view(self, stored: np.ndarray) -> np.ndarray:
        """Stored voxels, turned. A plane keeps only its two axes."""
        turned = self._flipped(stored.reshape(self.shape)).transpose(self._stored_axes)
        return turned.reshape(_without_thickness(self.view_shape))

    def view_of_file(self, array: np.ndarray) -> np.ndarray:
        """An array of `file_shape`, turned as the voxels are."""
        return self.view(array.T if self.x_first else array)

    def file_of_view(self, view: np.ndarray) -> np.ndarray:
        """The reverse of `view_of_file`."""
        stored = self._flipped(view.reshape(self.view_shape).transpose(self.turn[:, 0]))
        return (stored.T if self.x_first else stored).reshape(self.file_shape)

    def _flipped(self, stored: np.ndarray) -> np.ndarray:
        return np.flip(stored, tuple(np.flatnonzero(self.turn[:, 1] < 0)))

    @property
    def _stored_axes(self) -> list[int]:
        """For each axis of the view, the stored axis that it shows."""
        return np.argsort(self.turn[:, 0]).tolist()


def _without_thickness(shape: tuple[int, ...]) -> tuple[int, ...]:
    if 1 not in shape:
        return shape
    thin = shape.index(1)
    return shape[:thin] + shape[thin + 1 :]
