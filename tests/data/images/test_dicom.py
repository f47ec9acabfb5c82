from pathlib import Path

import nibabel as nib
import numpy as np
import pydicom
import pytest
from pydicom import uid
from pydicom.data import get_testdata_file
from pydicom.encaps import encapsulate
from scan_files import AXIAL, dicom, item, save, write_dicom, write_enhanced, write_series

from xaudit import InputError, extras
from xaudit.data.images.scan import Reading, Scan

VOLUME = 2 * np.random.default_rng(0).integers(0, 100, (4, 5, 6)).astype(np.uint16)
PLANE = np.random.default_rng(1).integers(100, 4000, (32, 40)).astype(np.uint16)
IMAGE = nib.Nifti1Image(VOLUME.T.astype(np.int16), np.diag([-1, -1, 1, 1]))
NAMES = "dbca"  # of the slices, from the lowest


def write_slice(path, stored, *, height, slope=1, shade="MONOCHROME2", orientation=AXIAL):
    place = {"ImageOrientationPatient": orientation, "ImagePositionPatient": [0, 0, height]}
    write_dicom(path, stored, shade, RescaleSlope=slope, RescaleIntercept=0, **place)


def test_dicom_order_rescale_and_monochrome1_agree_with_nifti(tmp_path):
    for height, name in enumerate(NAMES):
        values = VOLUME[height]
        slope = 1 + height % 2
        write_slice(tmp_path / "rescaled" / name, values // slope, height=height, slope=slope)
        write_slice(tmp_path / "inverted" / name, 500 - values, height=height, shade="MONOCHROME1")
    nib.save(IMAGE, tmp_path / "v.nii")
    expected = Scan(tmp_path / "v.nii").read()
    assert Scan(tmp_path / "rescaled").read() == pytest.approx(expected)
    assert Scan(tmp_path / "inverted").read() == pytest.approx(expected)


@pytest.mark.parametrize(
    "inverted", [{"shade": "MONOCHROME1"}, {"PresentationLUTShape": "INVERSE"}]
)
def test_a_window_is_in_the_values_of_an_inverted_file(tmp_path, inverted):
    path = write_dicom(tmp_path / "a.dcm", PLANE, **inverted)
    pixels = Scan(path, Reading(intensity=(1000, 3000))).read()[0]
    assert pixels == pytest.approx(np.interp(PLANE, [1000, 3000], [1, 0]), abs=1e-6)


@pytest.mark.parametrize("order", [None, [3, 2, 1, 0], [2, 0, 3, 1]])
def test_an_enhanced_file_is_rescaled_and_ordered_frame_by_frame(tmp_path, order):
    path = write_enhanced(tmp_path / "e.dcm", IMAGE, order)
    assert np.array_equal(Scan(path).raw()[0], VOLUME)


def test_frames_without_positions_stay_as_they_are_stored(tmp_path):
    place = {"ImageOrientationPatient": [-1, 0, 0, 0, 1, 0], "ImagePositionPatient": [0, 0, 0]}
    assert np.array_equal(Scan(write_dicom(tmp_path / "a.dcm", VOLUME, **place)).raw()[0], VOLUME)


@pytest.mark.parametrize(
    ("orientation", "stored"),
    [
        (AXIAL, PLANE),
        ([-1, 0, 0, 0, 1, 0], PLANE[:, ::-1]),
        ([0, 1, 0, 1, 0, 0], PLANE.T),
        ([1, 0, 0, 0, 0, -1], PLANE),  # coronal and sagittal, with the head at the top
        ([0, 1, 0, 0, 0, -1], PLANE),
        ([1, 0, 0, 0, 0, 1], PLANE[::-1]),
        ([0, 0, 0, 0, 0, 0], PLANE),
        (None, PLANE),
    ],
)
def test_a_single_slice_is_turned_as_radiologists_view_it(tmp_path, orientation, stored):
    path = write_dicom(tmp_path / "a.dcm", stored, ImageOrientationPatient=orientation)
    assert np.array_equal(Scan(path).raw()[0], PLANE)


@pytest.mark.parametrize("scale", [1, 257])
def test_a_palette_gives_its_colours(tmp_path, scale):
    table = np.random.default_rng(0).integers(0, 100, (3, 256))
    indices = (PLANE % 256).astype(np.uint8)
    dataset = dicom(indices, "PALETTE COLOR")
    for name, levels in zip(["Red", "Green", "Blue"], table, strict=True):
        dataset.add_new(f"{name}PaletteColorLookupTableDescriptor", "US", [256, 0, 16])
        data = (levels * scale).astype("<u2").tobytes()
        dataset.add_new(f"{name}PaletteColorLookupTableData", "OW", data)
    assert Scan(save(dataset, tmp_path / "a.dcm")).read() == pytest.approx(table[:, indices] / 255)


@pytest.mark.parametrize("shade", ["MONOCHROME2", "MONOCHROME1"])
@pytest.mark.parametrize(("value", "limit"), [(20, None), (5000, None), (4100, 4200)])
def test_declared_padding_is_black_and_changes_no_other_pixel(tmp_path, shade, value, limit):
    padded = np.pad(PLANE, 2, constant_values=value)
    padded[0] = limit or value
    dataset = dicom(padded, shade)
    dataset.add_new("PixelPaddingValue", "US", value)
    dataset.add_new("PixelPaddingRangeLimit", "US", limit)
    plain = Scan(write_dicom(tmp_path / "plain.dcm", PLANE, shade)).read()[0]
    assert np.array_equal(Scan(save(dataset, tmp_path / "a.dcm")).read()[0], np.pad(plain, 2))


def write_compressed(path, syntax):
    imagecodecs = pytest.importorskip("imagecodecs")
    if syntax == uid.JPEGLosslessSV1:
        frame = imagecodecs.jpeg8_encode(PLANE, lossless=True, predictor=1, bitspersample=16)
    elif syntax == uid.JPEGLSLossless:
        frame = imagecodecs.jpegls_encode(PLANE)
    elif syntax == uid.HTJ2KLossless:
        frame = imagecodecs.htj2k_encode(PLANE, reversible=True)
    else:
        frame = imagecodecs.jpeg2k_encode(PLANE, reversible=True, codecformat="J2K")
    dataset = dicom(PLANE)
    dataset.PixelData = encapsulate([bytes(frame)])
    dataset["PixelData"].VR = "OB"
    dataset.file_meta.TransferSyntaxUID = syntax
    return save(dataset, path)


@pytest.mark.parametrize(
    "syntax", [uid.JPEGLosslessSV1, uid.JPEGLSLossless, uid.HTJ2KLossless, uid.JPEG2000Lossless]
)
def test_lossless_compression_changes_nothing(tmp_path, syntax):
    assert np.array_equal(Scan(write_compressed(tmp_path / "a.dcm", syntax)).raw()[0], PLANE)


def test_a_missing_decoder_is_named_with_its_extra(tmp_path, monkeypatch):
    path = write_compressed(tmp_path / "a.dcm", uid.JPEGLSLossless)
    monkeypatch.setattr(extras, "is_installed", lambda library: False)
    with pytest.raises(InputError, match=r"a\.dcm .* JPEG-LS .* \"xaudit\[codecs\]\"$"):
        Scan(path).read()


def test_lossy_pixels_do_not_depend_on_which_decoders_are_installed():
    path = Path(get_testdata_file("SC_rgb_dcmtk_+eb+cy+n1.dcm", download=False))
    by_pillow = pydicom.pixels.pixel_array(path, decoding_plugin="pillow")
    assert np.array_equal(Scan(path).raw(), np.moveaxis(by_pillow, -1, 0))


def test_a_report_beside_a_series_is_passed_over(tmp_path):
    write_series(tmp_path, IMAGE)
    report = item(SOPClassUID=uid.BasicTextSRStorage, SOPInstanceUID="1.9", SeriesInstanceUID="1.8")
    report.save_as(tmp_path / "report.dcm", implicit_vr=True, enforce_file_format=True)
    assert np.array_equal(Scan(tmp_path).raw()[0], VOLUME)


SPOILERS = {
    "one is missing": lambda folder: (folder / NAMES[1]).unlink(),
    "face different ways": lambda folder: write_slice(
        folder / "e", VOLUME[0], height=4, orientation=[1, 0, 0, 0, 0, -1]
    ),
    "do not say where they lie": lambda folder: write_dicom(folder / "e", VOLUME[0]),
    "last.dcm has no DICOM header": lambda folder: (folder / "last.dcm").touch(),
}


@pytest.mark.parametrize("message", SPOILERS)
def test_a_series_that_makes_no_whole_volume_is_refused(tmp_path, message):
    for height, name in enumerate(NAMES):
        write_slice(tmp_path / name, VOLUME[height], height=height)
    SPOILERS[message](tmp_path)
    with pytest.raises(InputError, match=message):
        Scan(tmp_path).read()
