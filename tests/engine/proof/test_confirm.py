import re
import tomllib

import cv2
import nibabel
import numpy as np
import pandas as pd
import pytest
import torch
import vendors
from PIL import Image
from scipy.special import expit, logit, softmax
from sklearn.linear_model import LogisticRegression
from torchvision import transforms

import xaudit
from xaudit.errors import InputError

SIZE = {"size": [32, 32]}
IMAGENET = transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    return vendors.write_pictures(tmp_path_factory.mktemp("pictures"))


def by_pillow(path, resample=Image.Resampling.BILINEAR):
    return transforms.functional.to_tensor(Image.open(path).resize((32, 32), resample))


def cropped(path):
    steps = [transforms.Resize(36), transforms.CenterCrop(32), transforms.ToTensor()]
    return transforms.Compose(steps)(Image.open(path))


def by_opencv(path):
    pixels = cv2.resize(cv2.imread(path).astype(np.float32), (32, 32))
    return pixels.transpose(2, 0, 1) / 255


def by_opencv_in_bytes(path, interpolation):
    pixels = cv2.resize(cv2.imread(path), (32, 32), interpolation=interpolation)
    return pixels.transpose(2, 0, 1) / 255


def z_scored(pixels):
    return (pixels - pixels.mean()) / pixels.std(correction=0)


MISTAKES = {
    "0 to 255": (lambda path: by_pillow(path) * 255, "scale = 255"),
    "ImageNet": (lambda path: IMAGENET(by_pillow(path)), "mean = [0.485"),
    "-1 to 1": (lambda path: by_pillow(path) * 2 - 1, "mean = 0.5, std = 0.5"),
    "nearest": (lambda path: by_pillow(path, Image.Resampling.NEAREST), '"nearest"'),
    "bicubic": (lambda path: by_pillow(path, Image.Resampling.BICUBIC), '"bicubic"'),
    "crop": (cropped, "resize = 36"),
    "BGR": (lambda path: by_pillow(path).flip(0), '"BGR"'),
    "transposed": (lambda path: by_pillow(path).mT, "transpose = true"),
    "OpenCV": (by_opencv, "antialias = false"),
    "OpenCV's area": (lambda path: by_opencv_in_bytes(path, cv2.INTER_AREA), '"opencv-area"'),
    "crop and ImageNet": (lambda path: IMAGENET(cropped(path)), "resize = 36"),
}


def refusal(audit, *arguments, **options):
    with pytest.raises(InputError) as caught:
        audit(*arguments, reference="vendor", **options)
    return str(caught.value)


def advised(message, key):
    setting = re.search(rf"[Ss]et `({key} = .*?)`", message).group(1)
    return tomllib.loads(setting)[key]


def confirmed_cases(result):
    return result.results.models["model"].set_up.confirmed_cases


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_wrong_set_up_stops_the_run_and_its_cure_works(pictures, mistake):
    prepare, cure = MISTAKES[mistake]
    model, table = vendors.built_with(pictures, prepare)
    message = refusal(vendors.audit, model, table, image=SIZE)
    assert re.search(r"1[3-6] of 16 scores differ", message)
    assert cure in message

    result = vendors.audit(model, table, reference="vendor", image=advised(message, "image"))
    assert confirmed_cases(result) == 16
    assert vendors.scores(result) == pytest.approx(table.vendor, abs=1e-3)


@pytest.fixture
def volumes(tmp_path):
    rng = np.random.default_rng(0)
    paths = [str(tmp_path / f"{case}.nii") for case in range(12)]
    for path in paths:
        voxels = (vendors.texture(rng, (10, 12, 14)) * rng.uniform(300, 900)).astype(np.float32)
        nibabel.save(nibabel.Nifti1Image(voxels, np.eye(4)), path)
    return pd.DataFrame({"path": paths, "label": [0, 1] * 6})


@pytest.mark.parametrize("step", ["Resize", "ResizeWithPadOrCrop"])
def test_a_volume_that_monai_z_scores_and_then_shrinks(volumes, step):
    from monai import transforms as steps

    size = [7, 8, 8] if step == "Resize" else [8, 8, 10]
    prepare = steps.Compose(
        [
            steps.LoadImage(ensure_channel_first=True),
            steps.NormalizeIntensity(),
            getattr(steps, step)(size),
        ]
    )
    model, table = vendors.built_with(volumes, lambda path: prepare(path).as_tensor())
    image = advised(refusal(vendors.audit, model, table, image={"size": size}), "image")
    assert (image["axes"], image["scale_first"]) == ("RAS", True)
    assert confirmed_cases(vendors.audit(model, table, reference="vendor", image=image)) == 12


def test_a_volume_that_is_z_scored_in_ras(volumes):
    model, table = vendors.built_with(
        volumes, lambda path: z_scored(torch.tensor(nibabel.load(path).get_fdata()))[None]
    )
    image = advised(refusal(vendors.audit, model, table, image={"size": [10, 12, 14]}), "image")
    assert (image["axes"], image["scale"]) == ("RAS", "z-score")
    assert confirmed_cases(vendors.audit(model, table, reference="vendor", image=image)) == 12


def test_pillows_rounding_is_no_mistake(pictures):
    model, table = vendors.built_with(pictures, by_pillow)
    table.loc[4:, "vendor"] = np.nan
    result = vendors.audit(model, table, reference="vendor", image=SIZE)
    assert confirmed_cases(result) == 4
    assert "preprocessing_assumed" not in [flag.kind for flag in result.flags]
    assert "own on 4 cases" in result.to_html()
    assert "was assumed" not in result.to_html()


def test_a_step_that_no_key_gives_asks_for_the_vendors_function(pictures):
    def prepare(path):
        return by_pillow(path) ** 0.3

    model, table = vendors.built_with(pictures, prepare)
    assert refusal(vendors.audit, model, table, image=SIZE).endswith("name it as `preprocess`.")
    assert (
        confirmed_cases(vendors.audit(model, table, reference="vendor", preprocess=prepare)) == 16
    )


@pytest.fixture
def patients():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(60, 3)), columns=["memory", "age", "volume"])
    label = (rng.random(60) < expit(2 * table.memory - table.age)).astype(int)
    model = LogisticRegression().fit(table, label)
    return model, table.assign(label=label, vendor=model.predict_proba(table)[:, 1])


def audit_table(model, table, **options):
    return xaudit.audit(model, table, "label", **vendors.QUICK | options)


@pytest.mark.parametrize(
    "written", [np.asarray, logit, lambda risk: risk.round(2), lambda risk: (100 * risk).round(1)]
)
def test_scores_are_confirmed_however_they_are_written(patients, written):
    model, table = patients
    result = audit_table(model, table.assign(vendor=written(table.vendor)), reference="vendor")
    assert confirmed_cases(result) == 60
    assert "vendor" not in result.results.features


def test_the_reference_may_be_an_array_but_no_input(patients):
    model, table = patients
    result = audit_table(model, table.drop(columns="vendor"), reference=table.vendor.to_numpy())
    assert confirmed_cases(result) == 60
    assert sorted(result.results.features) == ["age", "memory", "volume"]
    with pytest.raises(InputError, match="Remove it from `features`"):
        audit_table(model, table, reference="vendor", data={"features": ["age", "vendor"]})


@pytest.mark.parametrize(
    ("changed", "named"),
    [
        (lambda risk: 1 - risk, 'classes = ["1", "0"]'),
        (lambda risk: softmax(np.column_stack([1 - risk, risk]), axis=1)[:, 1], "softmax twice"),
        (expit, "sigmoid twice"),
        (lambda risk: risk[::-1], "in other rows"),
        (lambda risk: expit(0.5 * logit(risk) - 1), "recalibrate"),
        (lambda risk: risk.round(), "holds decisions"),
        (lambda risk: np.where(np.arange(60) == 7, 0.123, risk), "1 of 60 scores differ"),
    ],
)
def test_a_mistake_after_the_model_is_named(patients, changed, named):
    model, table = patients
    assert named in refusal(
        audit_table, model, table.assign(vendor=changed(table.vendor.to_numpy()))
    )


def test_a_column_of_the_other_class_does_not_turn_the_model_round(patients):
    model, table = patients
    table = table.assign(vendor=1 - table.vendor)
    message = refusal(audit_table, model, table)
    assert "Set `classes" not in message
    result = audit_table(model, table, reference=advised(message, "reference"))
    assert result.finding("auroc").value > 0.8


def test_a_model_whose_classes_are_the_other_way_round(patients):
    model, table = patients
    table = table.assign(label=1 - table.label, vendor=1 - table.vendor)

    def unnamed(cases):
        return model.predict_proba(cases)

    classes = advised(refusal(audit_table, unnamed, table), "classes")
    result = audit_table(unnamed, table, reference="vendor", classes=classes)
    assert result.finding("auroc").value > 0.8


def test_features_in_another_order(patients):
    _, table = patients
    trained_on = table[["age", "memory", "volume"]].to_numpy()
    model = LogisticRegression().fit(trained_on, table.label)
    table = table.assign(vendor=model.predict_proba(trained_on)[:, 1])
    features = advised(refusal(audit_table, model, table), "features")
    assert features == ["age", "memory", "volume"]
    result = audit_table(model, table, reference="vendor", data={"features": features})
    assert "features_by_position" not in [flag.kind for flag in result.flags]


def test_three_classes_need_their_columns_named(patients):
    _, table = patients
    inputs = table[["memory", "age", "volume"]]
    table = table.assign(label=pd.qcut(table.memory, 3, labels=["CN", "MCI", "AD"]).astype(str))
    model = LogisticRegression().fit(inputs, table.label)
    table["vendor"] = model.predict_proba(inputs)[:, 0]
    assert "whose probability" in refusal(audit_table, model, table)
    assert confirmed_cases(audit_table(model, table, reference={"AD": "vendor"})) == 60


def test_a_claim_is_contradicted_only_on_a_set_up_that_is_known(pictures, tmp_path):
    model, table = vendors.built_with(pictures, by_pillow)
    table["label"] = (table.vendor < table.vendor.median()).astype(int)  # it ranks them backwards
    claims = {"test_set": {"cases": 16}, "claim": [{"metric": "auroc", "value": "0.98"}]}

    assumed = vendors.audit(model, table.drop(columns="vendor"), image=SIZE)
    assert "unconfirmed" in assumed.to_html()
    assert "preprocessing_assumed" in [flag.kind for flag in assumed.flags]
    (verdict,) = xaudit.claims(claims, run=assumed).results.claims
    assert verdict.verdict != "contradicted"
    assert "had to assume" in verdict.reason

    confirmed = vendors.audit(model, table, image=SIZE, reference="vendor")
    (verdict,) = xaudit.claims(claims, run=confirmed).results.claims
    assert verdict.verdict == "contradicted"
