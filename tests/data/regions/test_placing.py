import tempfile
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from data_files import BOX, PIXELS, cohort_of, saved
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scan_files import slices_of, write_dicom, write_enhanced, write_nifti, write_series
from scipy.spatial.transform import Rotation

from xaudit import InputError
from xaudit.data.images.scan import Reading, Scan
from xaudit.data.regions.region import Outline, Painted, mask_of, placement_of

LAS = nib.affines.from_matvec(np.diag([-2.0, 2, 2]), [78, -112, -70])
RAS = nib.affines.from_matvec(np.diag([2.0, 2, 2]), [-78, -112, -70])
LESION = np.zeros((8, 8, 8), np.uint8)
LESION[0:2, 2:6, 4:8] = 1
BOXES = "image,x_min,x_max,y_min,y_max,z_min,z_max\n"


def assert_on_lesion(scan, part):
    """The scan is bright exactly where its lesion is."""
    pixels = scan.read()[0]
    assert np.array_equal(mask_of((part,), scan, pixels.shape), pixels > 0.5)


def scan_of(folder, affine=LAS, voxels=LESION, **reading):
    return Scan(write_nifti(folder / "scan.nii", voxels, affine), Reading(**reading))


def mask_file(folder, voxels, affine):
    return Painted(write_nifti(folder / "mask.nii", voxels, affine))


def moved(affine, start, step=1):
    """The affine of a grid that starts at this index of another, in steps of so many voxels."""
    return affine @ nib.affines.from_matvec(step * np.eye(3), start)


ORIENTATIONS = st.builds(
    lambda order, signs: np.column_stack([order, signs]),
    st.permutations(range(3)),
    st.tuples(*[st.sampled_from([1, -1])] * 3),
)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    seed=st.integers(0, 2**16),
    scan_turn=ORIENTATIONS,
    mask_turn=ORIENTATIONS,
    axes=st.sampled_from(["SPL", "RAS", "PIR"]),
)
def test_a_volume_and_its_mask_are_the_same_in_every_format_and_orientation(
    seed, scan_turn, mask_turn, axes
):
    rng = np.random.default_rng(seed)
    shape = rng.integers(2, 6, 3)
    is_lesion = rng.random(shape) < 0.3
    is_lesion[0, 0, :2] = True, False
    voxels = (rng.integers(-200, 0, shape) + 1000 * is_lesion).astype(np.int16)
    tilt = Rotation.from_rotvec(rng.uniform(-0.2, 0.2, 3)).as_matrix()
    affine = nib.affines.from_matvec(tilt * rng.uniform(0.5, 4, 3), rng.uniform(-99, 99, 3))
    volume = nib.Nifti1Image(voxels, affine)
    mask = nib.Nifti1Image(is_lesion.astype(np.uint8), affine)
    to_axes = nib.orientations.ornt_transform(
        nib.io_orientation(affine), nib.orientations.axcodes2ornt(axes)
    )
    expected = volume.as_reoriented(to_axes).get_fdata(dtype=np.float32)
    expected = (expected - expected.min()) / np.ptp(expected)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        stored = volume.as_reoriented(scan_turn)
        nib.save(stored, folder / "v.nii.gz")
        nib.save(mask.as_reoriented(mask_turn), folder / "mask.nii")
        write_series(folder / "series", stored)
        write_enhanced(folder / "enhanced", stored, rng.permutation(stored.shape[2]).tolist())
        table = pd.DataFrame({"file": ["v.nii.gz", "series", "enhanced"], "y": [0, 1, 1]})
        table["mask"] = "mask.nii"
        cohort = cohort_of(folder, table=table, label="y", image="file", regions="mask", axes=axes)
        for scan, region in zip(cohort.scans, cohort.regions, strict=True):
            assert np.array_equal(scan.read()[0], expected)
            assert np.array_equal(mask_of(region, scan, expected.shape), expected > 0.5)


@pytest.mark.parametrize(
    ("voxels", "affine"),
    [
        (LESION[:3, 1:7, 3:], moved(LAS, [0, 1, 3])),
        (np.pad(LESION, 2), moved(LAS, [-2, -2, -2])),
        (LESION[::2, ::2, ::2], moved(LAS, [0.5, 0.5, 0.5], step=2)),
        (np.kron(LESION, np.ones((2, 2, 2), np.uint8)), moved(LAS, [-0.25] * 3, step=0.5)),
        (LESION, moved(LAS, [0.01, 0, -0.01])),
        (LESION, np.diag([-1, 1, 1, 1])),
    ],
    ids=["cropped", "padded", "coarser", "finer", "rounded", "directions only"],
)
def test_a_mask_is_placed_by_its_affine(tmp_path, voxels, affine):
    assert_on_lesion(scan_of(tmp_path), mask_file(tmp_path, voxels, affine))


TILT = nib.affines.from_matvec(Rotation.from_euler("z", 20, degrees=True).as_matrix())


@pytest.mark.parametrize("affine", [np.eye(4), RAS, moved(LAS, [1, 0, 0]), LAS @ TILT])
def test_a_mask_whose_affine_leaves_doubt_is_refused_until_the_spec_settles_it(tmp_path, affine):
    mask = mask_file(tmp_path, LESION, affine)
    with pytest.raises(InputError, match=r'mask\.nii does not lie on .* `regions_in = "file"`'):
        mask.check(scan_of(tmp_path), LESION.shape)
    assert_on_lesion(scan_of(tmp_path, regions_in="file"), mask)


def test_an_affine_that_fits_is_not_overruled(tmp_path):
    mirrored = nib.Nifti1Image(LESION, LAS).as_reoriented([[0, -1], [1, 1], [2, 1]])
    mask = mask_file(tmp_path, np.asarray(mirrored.dataobj), mirrored.affine)
    assert_on_lesion(scan_of(tmp_path, regions_in="file"), mask)


def test_a_made_up_affine_does_no_harm_where_the_axes_run_alike(tmp_path):
    assert_on_lesion(scan_of(tmp_path, RAS), mask_file(tmp_path, LESION, np.eye(4)))


def test_one_slice_takes_its_part_of_a_volumes_mask(tmp_path):
    plane, place = list(slices_of(nib.Nifti1Image(LESION, LAS)))[5]
    scan = Scan(write_dicom(tmp_path / "slice.dcm", plane, **place))
    assert_on_lesion(scan, mask_file(tmp_path, LESION, LAS))


def test_an_atlas_has_to_fit_every_scan(tmp_path):
    for name, affine in {"a": LAS, "b": moved(LAS, [3, 0, 0]), "atlas": LAS}.items():
        write_nifti(tmp_path / f"{name}.nii", LESION, affine)
    table = pd.DataFrame({"file": ["a.nii", "b.nii"], "y": [0, 1]})
    atlas = {"atlas": "atlas.nii", "structures": {"lesion": [1]}}
    with pytest.raises(InputError, match=r"atlas\.nii does not lie on the grid of .*b\.nii"):
        cohort_of(tmp_path, table=table, label="y", image="file", **atlas)


def test_an_array_is_placed_where_only_nibabels_layout_fits(tmp_path):
    lesion = LESION[:6, :7]
    assert_on_lesion(scan_of(tmp_path, voxels=lesion), Painted(lesion))


def test_an_array_that_fits_in_several_ways_needs_the_spec(tmp_path):
    with pytest.raises(InputError, match="Set `regions_in"):
        Painted(LESION).check(scan_of(tmp_path), LESION.shape)
    assert_on_lesion(scan_of(tmp_path, regions_in="file"), Painted(LESION))
    assert_on_lesion(scan_of(tmp_path, regions_in="view"), Painted(scan_of(tmp_path).raw()[0]))


def test_a_nifti_mask_of_a_picture_is_placed_as_itk_writes_it(tmp_path):
    Image.fromarray(BOX).save(tmp_path / "a.png")
    mask = mask_file(tmp_path, BOX.T.astype(np.uint8), np.diag([-1, -1, 1, 1]))
    assert_on_lesion(Scan(tmp_path / "a.png"), mask)


def test_what_was_drawn_on_a_dicom_slice_turns_with_it(tmp_path):
    stored = np.where(BOX, 255, PIXELS // 4)
    scan = Scan(
        write_dicom(tmp_path / "a.dcm", stored, ImageOrientationPatient=[0, -1, 0, 1, 0, 0])
    )
    Image.fromarray(BOX).save(tmp_path / "mask.png")
    assert scan.raw().shape == (1, 30, 20)
    assert_on_lesion(scan, Painted(tmp_path / "mask.png"))
    assert_on_lesion(scan, Outline.box(left=6, top=4, width=12, height=6, origin="It"))


@pytest.mark.parametrize("turn", [[[0, 1], [1, 1], [2, 1]], [[2, -1], [0, 1], [1, -1]]])
@pytest.mark.parametrize("name", ["v.nii", "enhanced"])
def test_a_box_counts_the_voxels_of_its_file(tmp_path, turn, name):
    image = nib.Nifti1Image(LESION[:6, :7].astype(np.int16), LAS).as_reoriented(turn)
    nib.save(image, tmp_path / "v.nii")
    write_enhanced(tmp_path / "enhanced", image)
    ends = [f"{indices.min()},{indices.max() + 1}" for indices in np.nonzero(image.get_fdata())]
    saved(tmp_path, f"{BOXES}{name},{','.join(ends)}\n", "boxes.csv")
    table = pd.DataFrame({"file": [name] * 2, "y": [0, 1]})
    cohort = cohort_of(tmp_path, table=table, label="y", image="file", regions="boxes.csv")
    assert_on_lesion(cohort.scans[0], *cohort.regions[0])


def test_a_box_on_a_turned_nifti_slice_needs_the_spec(tmp_path):
    plane = BOX.T.astype(np.uint8)
    box = Outline.box(left=6, top=4, width=12, height=6, origin="It")
    with pytest.raises(InputError, match="Set `regions_in"):
        box.check(scan_of(tmp_path, voxels=plane), BOX.shape)
    assert_on_lesion(scan_of(tmp_path, voxels=plane, regions_in="file"), box)
    assert_on_lesion(scan_of(tmp_path, voxels=plane[:, ::-1], regions_in="view"), box)


def test_cached_results_depend_on_where_a_scan_lies(tmp_path):
    here = placement_of([], [scan_of(tmp_path)])
    assert here == placement_of([], [scan_of(tmp_path)])
    assert here != placement_of([], [scan_of(tmp_path, regions_in="view")])
    assert here != placement_of([], [scan_of(tmp_path, moved(LAS, [1, 0, 0]))])


def test_a_mask_of_probabilities_counts_from_a_half(tmp_path):
    doubt = np.random.default_rng(0).uniform(0.001, 0.3, LESION.shape)
    probabilities = np.abs(LESION - doubt).astype(np.float32)
    scan = scan_of(tmp_path)
    mask = mask_file(tmp_path, probabilities, LAS)
    mask.check(scan, LESION.shape)
    assert_on_lesion(scan, mask)


def test_a_mask_saved_with_a_colour_map_is_refused(tmp_path):
    coloured = np.where(BOX[..., None], [253, 231, 36], [68, 1, 84]).astype(np.uint8)
    Image.fromarray(coloured).save(tmp_path / "mask.png")
    with pytest.raises(InputError, match="no background of 0"):
        Painted(tmp_path / "mask.png").check(Scan(PIXELS), PIXELS.shape)
