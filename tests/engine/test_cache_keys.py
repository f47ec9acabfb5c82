"""A cached result is reused only while all that it depends on is the same."""

import pytest
from helpers import cli
from projects import SPEC, write_project

import xaudit
from xaudit.evaluation.protocols.trial import Trainer
from xaudit.fixtures.dementia import dementia_cohort
from xaudit.fixtures.mri import mri_cohort, write_cohort


@pytest.fixture
def spec(tmp_path, monkeypatch):
    monkeypatch.setenv("XAUDIT_CACHE", str(tmp_path / "cache"))
    return write_project(tmp_path)


def test_only_what_changed_is_recomputed_and_users_code_only_on_request(spec, monkeypatch):
    trained, train = [], Trainer.__call__
    monkeypatch.setattr(Trainer, "__call__", lambda *a: trained.append(1) or train(*a))

    def folds_trained(**options):
        trained.clear()
        return xaudit.run(spec, **options).findings, len(trained)

    first, _ = folds_trained()
    assert folds_trained() == (first, 5) and folds_trained(resume=True) == (first, 0)
    spec.write_text(SPEC + "[explanations]\ntop = 1\n")
    findings, count = folds_trained(resume=True)
    assert count == 0 and findings != first
    vendor = spec.with_name("vendor.py")
    vendor.write_text(vendor.read_text().replace("0.5", "0"))
    assert folds_trained(resume=True)[1] == 5
    dementia_cohort(100, seed=1).to_csv(spec.with_name("t.csv"), index=False)
    assert folds_trained(resume=True)[1] == 10
    assert " 0 entries" in cli("cache", "--clear").output


BACKBONES = """
[data]
table = "patients.csv"
label = "diagnosis"
image = "image"
features = []
[protocol]
folds = 2
tuning_folds = 2
[evaluation]
noise = []
[models.given]
recipe = "densenet-hybrid"
params = { head = "naive-bayes", size = [32, 32], backbone = "test_byobnet@a.pth" }
explainers = []
[models.tuned]
recipe = "densenet-hybrid"
params = { head = "naive-bayes", size = [32, 32] }
tune = { backbone = ["test_byobnet@b.pth"] }
explainers = []
"""


def test_new_weights_beside_the_spec_are_never_answered_from_the_cache(tmp_path):
    import timm
    import torch

    def with_weights(name, seed):
        torch.manual_seed(seed)
        torch.save(timm.create_model("test_byobnet").state_dict(), tmp_path / f"{name}.pth")

    write_cohort(mri_cohort(24), tmp_path)
    (spec := tmp_path / "audit.toml").write_text(BACKBONES)
    with_weights("a", 0), with_weights("b", 1)
    before = xaudit.run(spec)
    assert str(tmp_path) not in before.to_html() + before.results.model_dump_json()
    for seed, name in enumerate("ab", 2):
        with_weights(name, seed)
        after = xaudit.run(spec)
        assert before.findings != after.findings == xaudit.run(spec, cache=False).findings
        before = after


def test_a_changed_check_of_the_users_is_never_answered_from_the_cache(spec):
    source = "import xaudit\ndef own(*_):\n    yield xaudit.Finding(metric='own', value={})\n"
    built_in_only = SPEC.replace('[models.own]\nrecipe = "vendor:Slow"\n', "")
    spec.write_text(built_in_only + '[explanations]\nchecks = ["mine:own"]\ncases = 10\n')
    for value in (1, 2):
        spec.with_name("mine.py").write_text(source.format(value))
        assert xaudit.run(spec, resume=True).finding("own", explainer="shap").value == value
