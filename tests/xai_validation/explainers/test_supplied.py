import copy

import numpy as np
import pytest
import shap
import torch
from helpers import audit, outcome
from library_helpers import batch_for, values_of
from made_up_explanations import SLOPES, batch_of, linear_model, normal_table
from small_networks import IMAGES, LABELS, SMALL, cnn

import xaudit
from xaudit.errors import InputError, ModelError
from xaudit.fixtures import faults
from xaudit.xai_validation.explainers.supplied import from_file, from_function, require_rows

TABLE = normal_table(6)


@pytest.mark.parametrize(
    "function",
    [
        lambda model, inputs, targets: inputs.to_numpy().tolist(),
        lambda model, inputs, targets: inputs.iloc[:, ::-1],
        lambda model, inputs, targets: shap.Explanation(inputs.to_numpy(), np.zeros(6)),
    ],
    ids=["list", "columns in another order", "shap"],
)
def test_each_form_of_answer_is_read(function):
    values = from_function(function, "own").explain(batch_of(TABLE, linear_model)).values
    assert np.array_equal(values, TABLE)


@pytest.mark.parametrize(
    ("answer", "message"),
    [(np.ones((4, 6)), r"shape \(4, 6\), not \(6, 4\)"), (np.full((6, 4), np.nan), "NaN")],
)
def test_an_answer_that_cannot_be_attributions_is_refused(answer, message):
    explainer = from_function(lambda model, inputs, targets: answer, "own")
    with pytest.raises(ModelError, match=message):
        explainer.explain(batch_of(TABLE, linear_model))


def test_a_file_is_read_by_data_row_and_by_name(tmp_path):
    path = tmp_path / "values.csv"
    TABLE.iloc[:, ::-1].to_csv(path, index=False)
    batch = batch_of(TABLE, linear_model).take(np.array([4, 1]))
    assert from_file(path).explain(batch).values == pytest.approx(TABLE.to_numpy()[[4, 1]])
    require_rows(path, 6)
    with pytest.raises(InputError, match="has 6 rows, but the audited table has 7"):
        require_rows(path, 7)


def test_an_explainer_that_crashes_is_an_error_that_quotes_no_data():
    def broken(model, inputs, targets):
        raise ValueError("patient S000001")

    result = audit(faults.sound_model, explainers=[broken])
    assert result.crashed
    assert outcome(result, "Explanations") == "unknown"
    assert "S000001" not in result.results.model_dump_json()


def test_the_users_model_comes_back_as_it_was_also_after_a_crash():
    model = cnn().train()
    before = copy.deepcopy(model.state_dict())

    def careless(model, images, targets):
        model(images).sum().backward()
        if not torch.equal(model[-1].weight, before["8.weight"]):
            raise RuntimeError
        return images[:, 0]

    result = xaudit.audit(model, IMAGES, LABELS, explainers=["grad-cam", careless], **SMALL)
    assert result.finding("randomisation", explainer="careless").status == "error"
    for name, value in model.state_dict().items():
        assert torch.equal(value, before[name])
    for module in model.modules():
        assert module.training and not module._forward_hooks and not module._forward_pre_hooks
    for weight in model.parameters():
        assert weight.grad is None and weight.requires_grad


@pytest.mark.parametrize("classes", [("0", "1"), ("1", "0")])
def test_values_toward_the_positive_class_are_turned_to_the_called_one(classes, tmp_path):
    batch = batch_for(linear_model, TABLE, classes=classes)
    terms = TABLE.to_numpy() * SLOPES
    expected = pytest.approx(np.where(linear_model(TABLE)[:, None] > 0.5, terms, -terms))
    for_positive = terms if classes[1] == "1" else -terms
    np.save(tmp_path / "values.npy", for_positive)
    assert set(batch.targets) == {0, 1}
    assert values_of(tmp_path / "values.npy", batch, toward="positive") == expected
    assert values_of(lambda *_: for_positive, batch, toward="positive") == expected
    assert values_of(lambda *_: np.stack([-terms, terms], axis=-1), batch) == expected


def test_a_function_is_told_the_head_among_its_models_own_outputs():
    def findings(table):
        return np.column_stack([np.full(len(table), 0.5), table.x0 > 0, linear_model(table)])

    def explain(model, inputs, targets, scale):
        return scale * inputs.mul(targets, axis=0)

    batch = batch_for(findings, TABLE, output_key=2)
    signs = np.where(batch.targets == 1, 1, -1)[:, None]
    assert values_of(explain, batch, options={"scale": 5}) == pytest.approx(
        10 * signs * TABLE.to_numpy()
    )
