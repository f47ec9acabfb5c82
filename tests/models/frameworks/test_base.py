"""All five frameworks, on tiny backbones through the same code as the real ones."""

import numpy as np
import pytest
from helpers import QUICK
from model_helpers import OTHER_TINY, SIZE, TINY, install_only, small_cohort
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

import xaudit
from xaudit.extras import MissingExtra
from xaudit.fixtures.mri import mri_cohort
from xaudit.models.adapters import skops_file
from xaudit.models.frameworks import HXAI, DenseNetHybrid, DggXNet, FusionAD, XaiBioNet
from xaudit.models.saving import save_model

FRAMEWORKS = {
    "hxai": HXAI(TINY, SIZE, ratios=[("memory_score", "age")], trees=20, stacking_folds=2),
    "xai-bionet": XaiBioNet((TINY, OTHER_TINY), SIZE, search={"hidden": 8}),
    "densenet-hybrid": DenseNetHybrid(TINY, SIZE, trees=10),
    "dgg-xnet": DggXNet(
        (TINY, OTHER_TINY), SIZE, learning_rate=0.01, patience=15, epochs=60, fine_tuning_epochs=2
    ),
    "fusion-ad": FusionAD(
        search={
            "ebm": {"outer_bags": 1, "interactions": 2},
            "tabtransformer": {"weight_decay": 1e-3},
        }
    ),
}
CLINICAL = ["age", "memory_score", "sex"]
COLUMNS = {
    "hxai": [*CLINICAL, "image"],
    "xai-bionet": [*CLINICAL, "image"],
    "densenet-hybrid": ["image"],
    "dgg-xnet": ["image"],
    "fusion-ad": CLINICAL,
}
WITH_STAND_IN = ("hxai", "xai-bionet", "densenet-hybrid")


def audit(model, table, **options):
    few = {"explanations": {"scans": 12, "cases": 12, "costly": 4, "background_rows": 3}}
    return xaudit.audit(
        model,
        table,
        "diagnosis",
        subject="subject",
        images="image",
        regions="region",
        data={"drop": ["site"], "visit": "visit"},
        **QUICK | few | options,
    )


@pytest.mark.parametrize("name", FRAMEWORKS)
def test_learns_the_planted_signal_and_survives_saving(name, tmp_path):
    columns = COLUMNS[name]
    training = mri_cohort(240)
    test = mri_cohort(400, seed=1)
    fitted = clone(FRAMEWORKS[name]).fit(training[columns], training.diagnosis)
    risks = fitted.predict_proba(test[columns])
    # The clinical columns alone allow about 0.78, so a model of both kinds must beat that.
    least_auroc = 0.85 if name in ("hxai", "xai-bionet") else 0.7
    assert roc_auc_score(test.diagnosis, risks[:, 1]) > least_auroc

    file = tmp_path / "model.skops"
    save_model(fitted, file)
    assert skops_file.read(file).predict_proba(test[columns]) == pytest.approx(risks, abs=1e-5)

    result = audit(str(file), test[:60])
    assert not result.crashed
    expected = roc_auc_score(test.diagnosis[:60], risks[:60, 1])
    assert result.finding("auroc").value == pytest.approx(expected, abs=0.002)


@pytest.mark.parametrize("name", FRAMEWORKS)
def test_learns_nothing_from_shuffled_labels(name):
    table = mri_cohort(240)
    shuffled = table.assign(diagnosis=np.random.default_rng(0).permutation(table.diagnosis))
    result = audit(
        FRAMEWORKS[name], shuffled, explainers=[], protocol={"folds": 2}, evaluation={"noise": []}
    )
    auroc = result.finding("auroc")
    assert auroc.low < 0.5 < auroc.high + 0.05


@pytest.mark.parametrize("name", FRAMEWORKS)
def test_is_audited_with_its_own_explainers(name):
    protocol = {"kind": "hold-out", "shares": [60, 20, 20]}
    result = audit(FRAMEWORKS[name], mri_cohort(60, visits=2), protocol=protocol)
    assert not result.crashed
    findings = result.select("faithfulness", explainer=...)
    measured = {finding.where["explainer"] for finding in findings if finding.status == "ok"}
    assert measured == set(FRAMEWORKS[name].default_explainers)
    assert bool(result.select("stand_in_agreement")) == (name in WITH_STAND_IN)
    assert "<figure>" in result.to_html()


@pytest.mark.parametrize("name", FRAMEWORKS)
def test_fit_names_the_extra_that_is_missing(name, monkeypatch):
    cohort = small_cohort(with_images=True)
    install_only(monkeypatch)
    with pytest.raises(MissingExtra, match=r"torch.*pip install"):
        clone(FRAMEWORKS[name]).fit(cohort.inputs, cohort.labels)


def test_a_fifth_of_the_subjects_are_held_out_whole_for_validation():
    cohort = small_cohort()
    framework = FusionAD()
    names = [f"patient {subject}" for subject in cohort.subjects]
    labels, subjects = framework._start(cohort.table, cohort.labels, names)
    rows, validation = framework._split(cohort.table, labels, subjects, tuning=None)
    trained_on = set(cohort.table["person"].iloc[rows])
    validated_on = set(validation.X["person"])
    assert len(trained_on) == 16
    assert len(validated_on) == 4
    assert trained_on.isdisjoint(validated_on)
