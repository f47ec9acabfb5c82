"""Which files are images, and which files make up one image."""

from pathlib import Path

PICTURES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp")
VOLUMES = (".nii", ".nii.gz", ".mgz", ".mgh")
DICOM = (".dcm", ".dicom", ".ima")
NUMPY = (".npy",)
# Analyze keeps the voxels and the header in two files, as NIfTI can too. SPM adds its affine.
_VOXELS = (".img", ".img.gz")
_HEADERS = (".hdr", ".hdr.gz")
_DICOM_PREAMBLE = 128  # bytes, which "DICM" follows


def has_suffix(path: Path, suffixes: tuple[str, ...]) -> bool:
    """In any letter case. Unlike `Path.suffix`, it knows ".nii.gz"."""
    return path.name.lower().endswith(suffixes)


def stem(path: Path) -> str:
    """The name without its suffix, also where that is ".nii.gz"."""
    return Path(path.name.removesuffix(".gz")).stem


def is_image(path: Path) -> bool:
    """Whether a file is an image, and not hidden. Of an Analyze pair, only the voxels count."""
    if path.name.startswith(".") or has_suffix(path, _HEADERS):
        return False
    return has_suffix(path, PICTURES + NUMPY) or is_volume(path) or is_dicom(path)


def is_volume(path: Path) -> bool:
    """Whether nibabel reads it. Without a header beside it, a file named .img is often DICOM."""
    if has_suffix(path, _VOXELS):
        return any(has_suffix(file, _HEADERS) for file in _namesakes(path))
    return has_suffix(path, VOLUMES + _HEADERS)


def is_dicom(path: Path) -> bool:
    """By its suffix or, since scanners give none, by its first bytes."""
    is_index = path.name.upper() == "DICOMDIR"
    if is_index or path.name.startswith(".") or has_suffix(path, PICTURES + VOLUMES + NUMPY):
        return False
    if not path.is_file():
        return False
    if has_suffix(path, DICOM):
        return True
    with path.open("rb") as file:
        file.seek(_DICOM_PREAMBLE)
        return file.read(4) == b"DICM"


def files_of(path: Path) -> list[Path]:
    """The files that make up an image. A DICOM series is a folder."""
    if path.is_dir():
        return sorted(entry for entry in path.iterdir() if entry.is_file())
    if has_suffix(path, _VOXELS + _HEADERS):
        return _namesakes(path) or [path]
    return [path]


def _namesakes(path: Path) -> list[Path]:
    """The files of an Analyze image that are there."""
    suffixes = [*_VOXELS, *_HEADERS, ".mat"]
    if path.suffix.isupper():
        suffixes = [suffix.upper() for suffix in suffixes]
    files = [path.with_name(stem(path) + suffix) for suffix in suffixes]
    return [file for file in files if file.is_file()]
