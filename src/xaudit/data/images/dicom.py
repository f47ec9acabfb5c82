"""A DICOM file, or a folder that holds one series, becomes an array."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pydicom
from pydicom import Dataset, uid
from pydicom.errors import InvalidDicomError
from pydicom.pixels import apply_color_lut, apply_modality_lut, pixel_array

from xaudit import extras
from xaudit.data.images.decoded import Decoded, Header
from xaudit.data.images.dicom_frames import Frame, are_placed, arrange, frames_of
from xaudit.data.images.file_names import is_dicom
from xaudit.data.images.intensity import ordinary_range
from xaudit.data.images.limits import MAX_VOXELS, check_size

_DEFERRED_BYTES = 1024  # larger elements, such as the pixels, are read only when used
# pydicom's plugin for each compression, and the libraries behind it. Left to itself, it takes
# whichever is installed, and two decoders of a lossy format need not give the same pixels.
_DECODERS = {
    uid.JPEGBaseline8Bit: ("pillow", []),
    uid.JPEGExtended12Bit: ("pillow", []),
    uid.JPEGLossless: ("gdcm", ["gdcm"]),
    uid.JPEGLosslessSV1: ("gdcm", ["gdcm"]),
    uid.JPEGLSLossless: ("pyjpegls", ["jpeg_ls"]),
    uid.JPEGLSNearLossless: ("pyjpegls", ["jpeg_ls"]),
    uid.JPEG2000Lossless: ("pillow", []),
    uid.JPEG2000: ("pillow", []),
    uid.HTJ2KLossless: ("pylibjpeg", ["pylibjpeg", "openjpeg"]),
    uid.HTJ2KLosslessRPCL: ("pylibjpeg", ["pylibjpeg", "openjpeg"]),
    uid.HTJ2K: ("pylibjpeg", ["pylibjpeg", "openjpeg"]),
}


def read_dicom(path: Path, axes: str) -> Decoded:
    """The image. If the file says how it lies in the body, its axes point where `axes` says."""
    datasets = _read_headers(path)
    first = datasets[0]
    frame_count = sum(int(dataset.get("NumberOfFrames") or 1) for dataset in datasets)
    check_size((frame_count, first.Rows, first.Columns), MAX_VOXELS)
    frames = [frame for dataset in datasets for frame in frames_of(dataset)]

    order = list(range(len(frames)))
    grid = None
    if are_placed(frames):
        order, grid = arrange(frames, axes)
    elif len(datasets) > 1:
        raise ValueError(
            f"its {len(datasets)} files do not say where they lie, so they make no volume. "
            "If each is an image of its own, name the files and not their folder"
        )

    planes = [plane for dataset in datasets for plane in _stored_planes(dataset)]
    frames = [frames[index] for index in order]
    planes = [planes[index] for index in order]
    if first.get("PhotometricInterpretation") == "PALETTE COLOR":
        stack = _from_palette(frames, planes)
    elif first.get("SamplesPerPixel", 1) > 1:
        stack = Decoded(np.moveaxis(np.stack(planes), -1, 0))
    else:
        stack = _grey(frames, planes)

    if grid:
        values = np.stack([grid.view(channel) for channel in stack.values])
    elif len(frames) == 1:
        values = stack.values[:, 0]
    else:
        values = stack.values
    return Decoded(values, replace(stack.header, grid=grid))


def _read_headers(path: Path) -> list[Dataset]:
    files = [path]
    if path.is_dir():
        files = sorted(entry for entry in path.iterdir() if is_dicom(entry))
    datasets = [_read_header(file) for file in files]
    images: list[Dataset] = [dataset for dataset in datasets if _is_image(dataset)]
    if not images:
        raise ValueError("it holds no DICOM image")
    for image in images:
        if "Rows" not in image:
            raise ValueError(f"{Path(str(image.filename)).name} holds no pixels")
    series = {dataset.get("SeriesInstanceUID") for dataset in images}
    if len(series) > 1:
        raise ValueError(f"it holds {len(series)} DICOM series, where one is needed")
    return images


def _read_header(file: Path) -> Dataset:
    try:
        return pydicom.dcmread(file, defer_size=_DEFERRED_BYTES)
    except InvalidDicomError as error:
        raise ValueError(
            f"{file.name} has no DICOM header, nor the suffix of another format that is read, "
            "such as .png, .tif or .nii.gz"
        ) from error


def _is_image(dataset: Dataset) -> bool:
    """Not a report or a viewer's settings. A slice that was cut short counts, and is refused."""
    kind = dataset.file_meta.get("MediaStorageSOPClassUID")
    return "Rows" in dataset or not kind or "Image Storage" in kind.name


def _stored_planes(dataset: Dataset) -> np.ndarray:
    """Frames × height × width, and then the colours if it has them."""
    syntax = dataset.file_meta.TransferSyntaxUID
    plugin, libraries = _DECODERS.get(syntax, ("", []))
    if syntax == uid.JPEG2000Lossless and extras.is_installed("openjpeg"):
        plugin, libraries = _DECODERS[uid.HTJ2K]  # the same pixels, from more kinds of file
    extras.require(f"Its compression, {syntax.name},", *libraries)
    pixels = pixel_array(dataset, decoding_plugin=plugin)
    colours = (dataset.SamplesPerPixel,) if dataset.SamplesPerPixel > 1 else ()
    return pixels.reshape(len(frames_of(dataset)), dataset.Rows, dataset.Columns, *colours)


def _from_palette(frames: Sequence[Frame], planes: Sequence[np.ndarray]) -> Decoded:
    datasets = [frame.dataset for frame in frames]
    colours = np.stack(list(map(apply_color_lut, planes, datasets)))[..., :3]
    white = 255 if colours.max() <= 255 else 65535  # a table of 16 bits may hold colours of 8
    return Decoded(np.moveaxis(colours, -1, 0), Header(window=(0, white)))


def _grey(frames: Sequence[Frame], planes: Sequence[np.ndarray]) -> Decoded:
    """Rescaled as the file says, and higher where brighter."""
    values = np.empty((1, len(planes), *planes[0].shape), np.float32)
    for index, (frame, plane) in enumerate(zip(frames, planes, strict=True)):
        scaling = frame.group("PixelValueTransformationSequence")
        values[0, index] = apply_modality_lut(plane, scaling)

    first = frames[0].dataset
    is_padding = _padding(first, planes)
    if is_padding is None:
        black, white = ordinary_range(values)
    else:
        least = values[~is_padding].min()
        black, white = ordinary_range(np.where(is_padding, least, values))

    lowest_is_white = (
        first.get("PhotometricInterpretation") == "MONOCHROME1"
        or first.get("PresentationLUTShape") == "INVERSE"
    )
    if lowest_is_white:
        values = -values
        black, white = -white, -black
    padding_from = None
    if is_padding is not None and values[is_padding].min() > white:
        padding_from = values[is_padding].min().item()
    header = Header(window=(black, white), negated=lowest_is_white, padding_from=padding_from)
    return Decoded(values, header)


def _padding(dataset: Dataset, planes: Sequence[np.ndarray]) -> np.ndarray | None:
    """The pixels that the file declares to be no part of the image, if there are any."""
    value = dataset.get("PixelPaddingValue")
    if not value:  # a padding of 0 is the usual black background
        return None
    limit = dataset.get("PixelPaddingRangeLimit")
    stored = np.stack(planes)[None]
    # The cast mends a value that was written with the wrong signedness, as 63536 for -2000.
    ends = np.array([value, value if limit is None else limit]).astype(stored.dtype)
    is_padding = (stored >= ends.min()) & (stored <= ends.max())
    return is_padding if is_padding.any() and not is_padding.all() else None
