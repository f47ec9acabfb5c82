"""Real scans and real weights, kept small."""

import re
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import flagged

import xaudit
from xaudit.data.images.scan import Scan
from xaudit.data.images.ventricles import find_ventricles
from xaudit.data.regions.region import Painted, mask_of

PAPERS = Path(__file__).parents[2] / "examples/papers"
FEW = {"scans": 4, "cases": 10, "costly": 4, "steps": 2, "background_rows": 1}
SMALLER = {
    "hxai": {"augment": False, "trees": 5, "stacking_folds": 2},
    "xai-bionet": {"search": {"hidden": 8, "learning_rate": 0.01}},
    "densenet-hybrid": {"augment": False, "head": "svm"},
    "dgg-xnet": {"epochs": 20, "fine_tuning_epochs": 1},
    "fusion-ad": {},
}


@pytest.mark.parametrize("name", SMALLER)
def test_a_small_run_of_each_paper_names_nobody(data, tmp_path, name):
    spec = tomllib.loads((PAPERS / name / "controlled.toml").read_text())
    spec["models"] = {name: {"recipe": name, "params": SMALLER[name]}}
    spec["protocol"] = {
        "kind": "hold-out",
        "shares": [50, 25, 25],
        "per_class": 300 if name == "fusion-ad" else 16,
    }
    spec |= {"explanations": FEW, "evaluation": {"noise": []}, "cohorts": {}}
    if name == "densenet-hybrid":
        spec["data"] |= {"labels": {"ModerateDemented": "MildDemented"}}
    if name == "dgg-xnet":
        spec["models"][name]["explainers"] = ["grad-cam"]
        spec["data"]["images"] = {"tumour": "br35h/tumour/VAL", "normal": "br35h/no_tumour"}
        spec["data"] |= {"positive": "tumour", "regions": "br35h/tumour/VAL/annotations_val.json"}
    result = xaudit.run(spec, tmp_path / "run", data_folder=data)
    assert not result.crashed and result.finding("auroc").status == "ok"
    assert {each.status for each in result.select("faithfulness", explainer=...)} == {"ok"}
    for path in (tmp_path / "run").iterdir():
        text = pd.read_parquet(path).to_csv() if path.suffix == ".parquet" else path.read_text()
        text = re.sub(r"base64,[\w+/=]+", "", text)
        assert not re.search(
            rf"OAS\d_\d|Demented_\d|\d\.jpg|{re.escape(str(data))}|{re.escape(str(Path.home()))}/",
            text,
        ), path.name


def brightness(images):
    return images.mean(dim=(1, 2, 3))[:, None].repeat(1, 4).softmax(dim=1)


def test_one_persons_slices_are_found_on_both_sides_and_in_another_cohort(data):
    names = sorted(path.name for path in (data / "kaggle4/train").iterdir())
    oasis = {
        "table": "oasis1/oasis_cross-sectional.csv",
        "label": "Hand",
        "labels": {"R": names[0]},
        "subject": "ID",
    }
    oasis |= {"image": "oasis1/axial/{ID}_a.jpg", "missing_images": "leave out"}
    model = {"load": brightness, "classes": names, "explainers": [], "image": {"size": [8, 8]}}
    spec = {
        "data": {"images": "kaggle4"},
        "cohorts": {"oasis1": oasis},
        "models": {"m": model},
        "evaluation": {"noise": []},
    }
    result = xaudit.run(spec, data_folder=data)
    assert flagged(result, "subject_overlap")[0].message.startswith("200 of the subjects")
    assert [f.message[:15] for f in flagged(result, "near_duplicates") if f.cohort == "oasis1"] == [
        "170 of the 196 "
    ]
    cases = result.tables["cases"]
    assert cases[cases.cohort == "main"].subject.nunique() == 200


def test_real_volumes_and_the_atlas_line_up(data):
    assert Scan(data / "volumes/dicom_t1_series").read().shape[1] == 32
    template = Scan(next(data.glob("volumes/mni/*t1bet*")))
    volume, atlas = template.read()[0], next(data.glob("volumes/mni/*CerebrA*.gz"))
    ventricles, hippocampus = (
        volume[mask_of((Painted(atlas, labels),), template, volume.shape)]
        for labels in ((41, 92), (48, 99))
    )
    assert ventricles.mean() < 0.7 * hippocampus.mean()


def test_ventricles_found_in_a_scan_overlap_the_reference_masks(data):
    overlaps = []
    for path in sorted(data.glob("oasis1/ventricles/*.png"))[::8]:
        found, known = (
            find_ventricles(Scan(data / f"oasis1/axial/{path.stem}_a.jpg").read()[0]),
            Scan(path).read()[0] > 0,
        )
        overlaps.append(2 * (found & known).sum() / (found.sum() + known.sum()))
    assert np.median(overlaps) > 0.7
