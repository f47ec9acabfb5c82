import cloudpickle
import pytest
from made_up_explanations import batch_of, linear_model, normal_table
from model_helpers import install_only

from xaudit import InputError
from xaudit.discovery import declared_in
from xaudit.extras import MissingExtra
from xaudit.xai_validation import explainers
from xaudit.xai_validation.attribution import Explainer
from xaudit.xai_validation.explainers.registry import EXPLAINERS, resolve_explainer

NEW_EXPLAINER = """
from xaudit.xai_validation.attribution import Attribution, explainer

@explainer("inputs", "the inputs themselves")
def inputs(batch):
    return Attribution(batch.cases.to_numpy())
"""


def test_a_new_explainer_is_one_new_file(tmp_path, monkeypatch):
    (tmp_path / "raw_inputs.py").write_text(NEW_EXPLAINER)
    monkeypatch.setattr(explainers, "__path__", [*explainers.__path__, str(tmp_path)])
    names = [explainer.name for explainer in declared_in(explainers.__name__, Explainer)]
    assert sorted(names) == sorted([*EXPLAINERS, "inputs"])  # and so none is declared twice


@pytest.mark.parametrize(
    ("given", "installed", "message"),
    [
        ("grad-cam", [], "'grad-cam' needs torch"),
        ("grad-cam@layer4", [], "'grad-cam@layer4' needs torch"),
        ("occlusion", [], "'occlusion' needs torch"),
        ("integrated-gradients", ["torch"], "'integrated-gradients' needs captum"),
        ("gradient-shap", [], "'gradient-shap' needs torch, captum"),
    ],
)
def test_a_missing_library_is_named_with_its_extra(monkeypatch, given, installed, message):
    install_only(monkeypatch, *installed)
    with pytest.raises(MissingExtra, match=rf"the explainer {message}, .*xaudit\[torch\]"):
        resolve_explainer(given, None)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("gradcam", "Did you mean 'grad-cam'"),
        ("shap@layer4", "no explainer 'shap@layer4'"),
        ("math:pi", "'math:pi' must be a function"),
        ("absent.npy", "no file of attributions"),
    ],
)
def test_what_is_no_explainer_is_refused(tmp_path, given, message):
    with pytest.raises(InputError, match=message):
        resolve_explainer(given, tmp_path)


def test_an_explainer_can_be_sent_to_a_worker():
    received = cloudpickle.loads(cloudpickle.dumps(EXPLAINERS))
    batch = batch_of(normal_table(5), linear_model)
    expected = EXPLAINERS["shap"].explain(batch).values
    assert received["shap"].explain(batch).values == pytest.approx(expected)
