"""The five frameworks, on tiny backbones through the same code as the real ones."""

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import QUICK
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.metrics import roc_auc_score

import xaudit
from xaudit.data.tables.visits import earlier_visits
from xaudit.fixtures.mri import mri_cohort
from xaudit.models.adapters.skops_file import read as open_model
from xaudit.models.encoding import TableEncoder
from xaudit.models.frameworks import HXAI, DenseNetHybrid, DggXNet, FusionAD, XaiBioNet
from xaudit.models.nn import architectures
from xaudit.models.nn.backbones import Backbone
from xaudit.models.nn.fine_tuning import _cut
from xaudit.models.nn.pooling import Pooled
from xaudit.models.saving import save_model
from xaudit.models.stacking import WideBoosting

TINY, OTHER, SIZE = "test_efficientnet@untrained", "test_byobnet@untrained", (64, 64)
FAST_FUSION = {
    "ebm": {"outer_bags": 1, "interactions": 2},
    "tabtransformer": {"weight_decay": 1e-3},
}
FRAMEWORKS = {
    "hxai": HXAI(TINY, SIZE, ratios=[("memory_score", "age")], trees=20, stacking_folds=2),
    "xai-bionet": XaiBioNet((TINY, OTHER), SIZE, search={"hidden": 8}),
    "densenet-hybrid": DenseNetHybrid(TINY, SIZE, trees=10),
    "dgg-xnet": DggXNet(
        (TINY, OTHER), SIZE, learning_rate=0.01, patience=15, epochs=60, fine_tuning_epochs=2
    ),
    "fusion-ad": FusionAD(search=FAST_FUSION),
}


def inputs(table, estimator):
    columns = {"table": ["age", "memory_score", "sex"], "image": ["image"], "earlier_visits": []}
    return table[
        [name for kind in getattr(estimator, "takes", ["table"]) for name in columns[kind]]
    ]


@pytest.mark.parametrize("name", FRAMEWORKS)
def test_learns_the_planted_signal_but_not_shuffled_labels_and_survives_saving(name, tmp_path):
    estimator, train, test = FRAMEWORKS[name], mri_cohort(240), mri_cohort(400, seed=1)
    fitted = clone(estimator).fit(inputs(train, estimator), train.diagnosis)
    risks = fitted.predict_proba(inputs(test, estimator))
    # The clinical columns alone allow about 0.78, so a model of both kinds must beat that.
    assert roc_auc_score(test.diagnosis, risks[:, 1]) > (
        0.85 if name in ("hxai", "xai-bionet") else 0.7
    )

    save_model(fitted, tmp_path / "m.skops")
    assert open_model(tmp_path / "m.skops").predict_proba(inputs(test, estimator)) == pytest.approx(
        risks, abs=1e-5
    )

    loaded = audit(str(tmp_path / "m.skops"), test[:60])
    assert not loaded.crashed
    assert loaded.finding("auroc").value == pytest.approx(
        roc_auc_score(test.diagnosis[:60], risks[:60, 1]), abs=0.002
    )

    shuffled = train.assign(diagnosis=np.random.default_rng(0).permutation(train.diagnosis))
    keys = {"explainers": [], "protocol": {"folds": 2}, "evaluation": {"noise": []}}
    chance = audit(estimator, shuffled, **keys).finding("auroc")
    assert chance.low < 0.5 < chance.high + 0.05


def audit(model, table, **keys):
    data = {"drop": ["site"], "visit": "visit"}
    keys = (
        QUICK
        | {"explanations": {"scans": 12, "cases": 12, "costly": 4, "background_rows": 3}}
        | keys
    )
    return xaudit.audit(
        model,
        table,
        "diagnosis",
        subject="subject",
        images="image",
        regions="region",
        data=data,
        **keys,
    )


@pytest.mark.parametrize("name", FRAMEWORKS)
def test_is_audited_with_its_own_explainers(name):
    result = audit(
        FRAMEWORKS[name],
        mri_cohort(60, visits=2),
        protocol={"kind": "hold-out", "shares": [60, 20, 20]},
    )
    assert not result.crashed
    assert {
        f.where["explainer"]
        for f in result.select("faithfulness", explainer=...)
        if f.status == "ok"
    } == set(FRAMEWORKS[name].default_explainers)
    assert bool(result.select("stand_in_agreement")) == (
        name in ("hxai", "xai-bionet", "densenet-hybrid")
    )
    assert "<figure>" in result.to_html()


def test_a_frozen_backbone_sees_each_view_once(monkeypatch):
    seen, forward = [], Pooled.forward
    recipe = DenseNetHybrid(TINY, (40, 40), trees=5)
    recipe._embed(pd.DataFrame({"image": [np.zeros((8, 8))] * 2}))  # which builds the fast copy
    monkeypatch.setattr(Pooled, "forward", lambda self, x: seen.append(len(x)) or forward(self, x))
    heads = {
        head: clone(recipe).set_params(head=head, augment=False) for head in ("svm", "xgboost")
    }
    audit(heads, mri_cohort(50, seed=7), explainers=[], evaluation={"noise": []})
    assert sum(seen) == 50


def test_a_visit_sees_only_earlier_ones_and_padding_changes_nothing():
    table = pd.DataFrame({"x": [3.0, 1, 2, 9]})
    history = earlier_visits(table, np.array([0, 0, 0, 1]), np.array([3, 1, 2, 1]))
    assert [each.rows.tolist() for each in history] == [[1, 2], [], [1], []]
    lstm, visit = architectures.VisitLstm(0, 2, 4, 0.0, width=1), torch.tensor([[0.7, 1.0]])
    padded = torch.tensor([[0, 0, 0.7, 1], [0.2, 1, 0.7, 1]])
    assert torch.allclose(lstm(padded)[0], lstm(visit)[0], atol=1e-6)
    assert not torch.allclose(lstm(padded)[1], lstm(visit)[0])


def test_the_lstm_learns_a_decline_that_no_single_visit_shows():
    random = np.random.default_rng(0)
    ill, now = random.integers(2, size=300), random.normal(size=300)
    table = pd.DataFrame({"score": np.append(now + 2 * ill - 1, now)})
    X = table.assign(
        earlier_visits=earlier_visits(table, np.tile(np.arange(300), 2), np.repeat([1, 2], 300))
    )[300:]
    model = XaiBioNet(backbones=()).fit(X[:200], ill[:200])
    assert roc_auc_score(ill[200:], model.predict_proba(X[200:])[:, 1]) > 0.95


def test_fine_tuning_moves_only_the_last_stage_and_the_head():
    table = mri_cohort(40)
    model = DggXNet((TINY,), SIZE, epochs=2, fine_tuning_epochs=1).fit(
        table[["image"]], table.diagnosis
    )
    names = [name for name, _ in model.network().module.named_parameters()]
    assert set(model.tuned_) == set(names[-len(model.tuned_) :]) and 4 < len(model.tuned_) < len(
        names
    )


def test_robust_encoding_clips_and_fills_from_training_data_alone():
    train = pd.DataFrame(
        {"x": np.arange(101.0), "flag": [1] * 70 + [0] * 31, "kind": ["a"] * 40 + ["b"] * 61}
    )
    encoder = TableEncoder(robust=True).fit(train)
    new = pd.DataFrame({"x": [1000, np.nan], "flag": [np.nan, 0], "kind": [None, "a"]})
    assert encoder.transform(new).tolist() == [[99, 1, 0, 1], [50, 0, 1, 0]]


def test_rounding_to_quantiles_boosts_like_scikit_learn_and_keeps_a_rare_flag():
    random = np.random.default_rng(0)
    X = np.column_stack([random.normal(size=(4000, 3)), np.arange(4000) % 100 == 0])
    y = (X[:, 0] + X[:, 1] ** 2 > 1) ^ (X[:, 3] == 1)
    ours, theirs = (
        kind(max_bins=32).fit(X[:3000], y[:3000], 1.0 + y[:3000]).predict(X[3000:])
        for kind in (WideBoosting, HistGradientBoostingClassifier)
    )
    assert np.mean(ours == y[3000:]) == pytest.approx(np.mean(theirs == y[3000:]), abs=0.015)
    assert WideBoosting(max_bins=32).fit(X, X[:, 3]).score(X, X[:, 3]) == 1


def test_sparsemax_by_hand():
    assert architectures.sparsemax(torch.tensor([1.0, 0.5, -1])).tolist() == [0.75, 0.25, 0]


@pytest.mark.parametrize("name", ["vgg16", "densenet121", "resnet18"])
def test_what_lies_below_the_last_stage_can_be_computed_once(name):
    bottom, _ = _cut(
        Backbone(f"{name}@untrained", SIZE).module(), example := torch.rand(1, 3, *SIZE)
    )
    assert bottom(example).shape[2:] == (4, 4)


def test_a_saved_tree_that_points_outside_itself_is_refused(tmp_path):
    forest = RandomForestClassifier(2).fit([[0], [1]] * 9, [0, 1] * 9)
    forest[0].tree_.feature[0] = 10**6
    save_model(forest, tmp_path / "m.skops")
    with pytest.raises(ValueError, match="malformed"):
        open_model(tmp_path / "m.skops")
