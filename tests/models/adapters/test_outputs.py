"""Whatever form a model gives its outputs, they are read as the probabilities that were planted."""

import numpy as np
import pandas as pd
import pytest
import torch
import vendors
from model_helpers import cohort_of
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier

import xaudit
from xaudit.errors import InputError
from xaudit.models.adapters.declared import Declared
from xaudit.models.adapters.load import load_model
from xaudit.models.spec import ModelSpec
from xaudit.verdicts.gate.pairing import change

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(200, 2)).astype(np.float32), columns=["x", "z"], dtype=float)
RISKS = expit(2 * X.x.to_numpy())
Y = (RNG.random(200) < RISKS).astype(int)
QUICK = {"explainers": [], "resamples": 200, "noise": [], "missing_inputs": []}


class Ending(torch.nn.Module):
    """Gives `end(logit, other)`, where the logit is the true one and the other is noise."""

    def __init__(self, end):
        super().__init__()
        self.end = end

    def forward(self, table):
        return self.end(2 * table[:, 0], 2 * table[:, 1])


def stack(*columns):
    return torch.stack(columns, dim=1)


def risk(table):
    return expit(2 * table.x)


def predicted(load, labels=("0", "1"), **keys):
    cohort = cohort_of(X, Y, classes=labels)
    return load_model(ModelSpec(load=load, **keys), cohort, None).predict(X)


@pytest.mark.parametrize(
    ("end", "keys"),
    [
        (lambda z, _: z, {}),
        (lambda z, _: z.sigmoid(), {}),
        (lambda z, _: stack(0 * z, z).log_softmax(1), {}),
        (lambda z, _: stack((-z - 0.5).sigmoid(), z.sigmoid()), {}),
        (lambda z, _: stack(z.sigmoid(), (-z / 2).sigmoid()), {"classes": [1, 0]}),
        (lambda z, other: stack(other, -other, z), {"output_key": 2}),
        (lambda z, other: stack(z, other).sigmoid(), {"output_key": 0}),
        (lambda z, other: [other, z], {"output_key": 1}),
        (lambda z, other: {"logits": stack(other, z)}, {"output_key": 1}),
        (lambda z, other: {"age": other, "signs": stack(other, z)}, {"output_key": ["signs", 1]}),
    ],
)
def test_a_network_gives_the_planted_risks(end, keys):
    assert predicted(Ending(end), **keys)[:, 1] == pytest.approx(RISKS, abs=1e-6)


def test_a_softmax_in_bfloat16_is_not_taken_again():
    network = Ending(lambda z, _: stack(0 * z, z).bfloat16().softmax(1))
    assert predicted(network)[:, 1] == pytest.approx(RISKS, abs=0.01)


def test_a_head_can_be_named():
    network = Ending(lambda z, other: stack(other, z, other))
    network.declared = Declared(classes=["Oedema", "Effusion", "Mass"])
    assert predicted(network, output_key="effusion")[:, 1] == pytest.approx(RISKS, abs=1e-6)


def test_sigmoids_of_three_classes_are_divided_by_their_sum():
    network = Ending(lambda z, other: stack(z - 1, other - 1, -z - other - 1).sigmoid())
    sigmoids = network(torch.tensor(X.to_numpy())).numpy()
    expected = sigmoids / sigmoids.sum(axis=1, keepdims=True)
    assert predicted(network, ("0", "1", "2")) == pytest.approx(expected, abs=1e-5)


def test_the_small_logits_of_a_barely_trained_network_are_logits():
    network = Ending(lambda z, _: stack(0.2 + 0 * z, 0.2 + z / 100))
    assert predicted(network)[:, 1] == pytest.approx(expit(X.x.to_numpy() / 50), abs=1e-6)


def test_logits_that_leave_0_to_1_for_one_case_are_logits():
    offset = X.x.nsmallest(2).mean()
    logits = (X.x - offset).to_numpy() / 10
    network = Ending(lambda z, _: (z / 2 - offset) / 10)
    assert predicted(network)[:, 1] == pytest.approx(expit(logits), abs=1e-6)


@pytest.mark.parametrize(
    ("end", "keys", "message"),
    [
        (lambda z, _: z / 100 + 0.5, {}, "keep them there. Set `output`"),
        (lambda z, _: stack(0.48 - z / 100, 0.48 + z / 100), {}, "keep them there"),
        (lambda z, other: stack(other, z).sigmoid(), {}, "pick one with `output_key`"),
        (lambda z, other: stack(other, z, z), {}, "3 outputs for a case.*`output_key`"),
        (lambda z, other: stack(other, z), {"output_key": 2}, "its columns are"),
        (lambda z, other: {"a": other, "b": z}, {"output_key": "c"}, "its outputs are 'a'"),
        (lambda z, other: [other, z], {}, "say which holds the classes"),
        (lambda z, _: 100 * stack(-z, z).softmax(1), {}, "percentages"),
        (lambda z, _: stack(-z, z).softmax(1), {"output": "logits"}, "sum to 1"),
        (lambda z, _: torch.stack([-z, z]), {}, "a row for each case"),
    ],
)
def test_doubt_is_refused_with_its_remedy(end, keys, message):
    with pytest.raises(InputError, match=message):
        predicted(Ending(end), **keys)


@pytest.mark.parametrize(
    ("function", "keys"),
    [
        (lambda t: risk(t.sort_values("z")), {}),
        (lambda t: risk(t).set_axis(t.index + 100), {}),
        (lambda t: pd.DataFrame({1: risk(t), 0: 1 - risk(t)}).iloc[::-1], {}),
        (lambda t: pd.DataFrame({True: risk(t), False: 1 - risk(t)}), {}),
        (lambda t: pd.DataFrame({"call": "a", "p1": risk(t), "p0": 1 - risk(t)}), {}),
        (lambda t: pd.DataFrame({"Yes": risk(t), "No": 1 - risk(t)}), {}),
        (lambda t: pd.DataFrame({"ill": risk(t), "well": 1 - risk(t)}), {"classes": [1, 0]}),
        (lambda t: pd.DataFrame(np.c_[risk(t), 1 - risk(t)]), {"classes": [1, 0]}),
        (lambda t: t.assign(risk=risk(t)), {"output_key": "risk"}),
        (lambda t: [{"1": p, "0": 1 - p} for p in risk(t)], {}),
        (lambda t: 2 * t.x, {"output": "logits"}),
    ],
)
def test_a_function_gives_the_planted_risks(function, keys):
    assert predicted(function, **keys)[:, 1] == pytest.approx(RISKS)


def test_columns_name_classes_that_hold_each_others_names():
    def function(table):
        return pd.DataFrame({"P(AD)": risk(table), "P(non-AD)": 1 - risk(table)})

    assert predicted(function, ("non-AD", "AD"))[:, 1] == pytest.approx(RISKS)


def test_columns_of_other_names_need_classes():
    with pytest.raises(InputError, match=r"its classes are 'ill'.*under `classes`"):
        predicted(lambda t: pd.DataFrame({"ill": risk(t), "well": 1 - risk(t)}))


@pytest.mark.parametrize("wrapper", [MultiOutputClassifier, OneVsRestClassifier])
def test_one_label_of_an_estimator(wrapper):
    fitted = wrapper(LogisticRegression()).fit(X, np.c_[X.z > 0, Y, X.z > 1])
    expected = LogisticRegression().fit(X, Y).predict_proba(X)
    assert predicted(fitted, output_key=1) == pytest.approx(expected)


def test_a_bound_method_is_treated_as_its_estimator():
    on_array = LogisticRegression().fit(X.to_numpy(), Y)
    result = xaudit.audit(on_array.predict_proba, X, Y, **QUICK)
    assert "features_by_position" in [flag.kind for flag in result.flags]

    by_name = LogisticRegression().fit(X[["z", "x"]], np.where(Y, "ill", "well"))
    expected = by_name.predict_proba(X[["z", "x"]])[:, ::-1]
    assert predicted(by_name.predict_proba, ("well", "ill")) == pytest.approx(expected)


@pytest.mark.parametrize("offset", [98, -98, 2000, -2000])
def test_large_logits_keep_their_order_also_in_the_gate(offset):
    result = xaudit.audit(Ending(lambda z, _: z.double() + offset), X, Y, **QUICK)
    auroc = result.finding("auroc")
    assert auroc.value == pytest.approx(roc_auc_score(Y, X.x))

    baseline = xaudit.audit(risk, X, Y, **QUICK)
    assert change(result, baseline, auroc, baseline.finding("auroc")).value == pytest.approx(0)
    if abs(offset) < 100:
        slope = baseline.finding("calibration_slope").value
        assert result.finding("calibration_slope").value == pytest.approx(slope)


def test_so_do_those_of_three_classes():
    labels = np.arange(200) % 3
    network = Ending(lambda z, other: stack(z + 60, other, 0 * z).double())
    result = xaudit.audit(network, X, labels, **QUICK)
    logits = network(torch.tensor(X.to_numpy())).numpy()
    others = softmax(logits, axis=1)[:, 1:].sum(axis=1)
    expected = roc_auc_score(labels == 0, -others)
    assert result.finding("auroc", class_=0).value == pytest.approx(expected)


def test_a_transformers_small_logits_are_logits():
    model = torch.nn.Sequential(torch.nn.LayerNorm(4), torch.nn.Linear(4, 2))
    torch.nn.init.constant_(model[1].bias, 0.3)
    model[1].weight.data = torch.tensor([[0.05, 0, 0, 0], [0, 0.05, 0, 0]])
    cases = torch.randn(20, 4, generator=torch.Generator().manual_seed(0))
    result = xaudit.audit(model, cases, [0, 1] * 10, **vendors.QUICK)
    expected = model(cases).softmax(dim=1)[:, 1].detach().numpy()
    assert vendors.scores(result) == pytest.approx(expected, abs=1e-6)
