import nibabel as nib
import numpy as np
from small_networks import LABELS, SMALL, cnn_of_volumes

import xaudit


def test_relevance_by_structure_of_an_atlas(tmp_path):
    atlas = np.zeros((12, 12, 12))
    atlas[1:4, 2:5, 6:9] = 48
    atlas[8:11, 8:11, 1:4] = 41
    nib.save(nib.Nifti1Image(atlas, np.eye(4)), tmp_path / "atlas.nii")
    paths = [tmp_path / f"{case}.nii" for case in range(8)]
    for seed, path in enumerate(paths):
        volume = np.random.default_rng(seed).random(atlas.shape) + np.where(atlas == 48, 5, 0)
        nib.save(nib.Nifti1Image(volume, np.eye(4)), path)

    def bright(model, images, targets):
        return (images > 0.5).float()

    data = {
        "atlas": str(tmp_path / "atlas.nii"),
        "structures": {"hippocampus": [48], "ventricle": [41]},
    }
    result = xaudit.audit(
        cnn_of_volumes(), paths, LABELS, explainers=["grad-cam", bright], data=data, **SMALL
    )
    assert not result.crashed
    assert result.finding("relevance_mass", explainer="bright", structure="hippocampus").value == 1
    assert result.finding("relevance_mass", explainer="bright", structure="ventricle").value == 0
