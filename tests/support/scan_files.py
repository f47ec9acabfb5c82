"""DICOM and NIfTI files of given voxels, written from the formats' own definitions."""

import nibabel as nib
import numpy as np
import pydicom

AXIAL = [1, 0, 0, 0, 1, 0]


def item(**attributes):
    dataset = pydicom.Dataset()
    dataset.update(attributes)
    return dataset


def dicom(stored, shade="MONOCHROME2", **attributes):
    dataset = item(SOPClassUID=pydicom.uid.CTImageStorage, SeriesInstanceUID="1.2.3")
    dataset.set_pixel_data(np.ascontiguousarray(stored), shade, 8 * stored.itemsize)
    dataset.update(attributes)
    return dataset


def save(dataset, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    dataset.save_as(path, enforce_file_format=True)
    return path


def write_dicom(path, stored, shade="MONOCHROME2", **attributes):
    return save(dicom(stored, shade, **attributes), path)


def write_nifti(path, voxels, affine):
    nib.save(nib.Nifti1Image(voxels, np.asarray(affine, float)), path)
    return path


def slices_of(image):
    """For each third index of a NIfTI image: its pixels, and DICOM's attributes of its place."""
    to_patient = np.diag([-1, -1, 1, 1]) @ image.affine
    across, down = to_patient[:3, 0], to_patient[:3, 1]
    width, height = np.linalg.norm([across, down], axis=1)
    for index, plane in enumerate(np.asarray(image.dataobj).T):
        place = {
            "ImageOrientationPatient": np.r_[across / width, down / height].round(8).tolist(),
            "ImagePositionPatient": (to_patient @ [0, 0, index, 1])[:3].round(6).tolist(),
            "PixelSpacing": [round(height, 6), round(width, 6)],
        }
        yield plane, place


def write_series(folder, image):
    """Files without a suffix, each stored under another intercept."""
    for index, (plane, place) in enumerate(slices_of(image)):
        stored = (plane + 1024 + index).astype(np.uint16)
        scale = {"RescaleSlope": 1, "RescaleIntercept": -1024 - index}
        write_dicom(folder / f"IM{index * 7 % 11}_{index}", stored, **place, **scale)
    return folder


def write_enhanced(path, image, order=None):
    """One file, with its frames in this order, each stored under another intercept."""
    slices = list(slices_of(image))
    planes = []
    groups = []
    for index in order or range(len(slices)):
        plane, place = slices[index]
        planes.append(plane + 1024 + index)
        position = item(ImagePositionPatient=place["ImagePositionPatient"])
        scale = item(RescaleSlope=1, RescaleIntercept=-1024 - index)
        groups.append(
            item(PlanePositionSequence=[position], PixelValueTransformationSequence=[scale])
        )
    shared = item(
        PlaneOrientationSequence=[item(ImageOrientationPatient=place["ImageOrientationPatient"])],
        PixelMeasuresSequence=[item(PixelSpacing=place["PixelSpacing"])],
    )
    return write_dicom(
        path,
        np.array(planes, np.uint16),
        SOPClassUID=pydicom.uid.EnhancedCTImageStorage,
        SharedFunctionalGroupsSequence=[shared],
        PerFrameFunctionalGroupsSequence=groups,
    )
