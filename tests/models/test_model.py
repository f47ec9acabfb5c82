import numpy as np
import pandas as pd
import pytest

from xaudit.errors import ModelError
from xaudit.models.model import Model

CASES = pd.DataFrame({"age": [60, 70]})


def model_returning(output, columns=(0, 1), class_count=2):
    return Model(
        native=None,
        call=lambda table: output,
        features=["age"],
        columns=np.array(columns),
        class_count=class_count,
        native_names=["age"],
    )


def test_outputs_move_to_the_cohorts_order_and_an_unseen_class_gets_zero():
    model = model_returning([[0.25, 0.75], [1, 0]], columns=(2, 0), class_count=3)
    assert model.predict(CASES).tolist() == [[0.75, 0, 0.25], [0, 0, 1]]
    assert model.native_targets(np.array([0, 2])).tolist() == [1, 0]


def test_a_single_output_is_the_second_classes_probability():
    assert model_returning([0.25, 1]).predict(CASES).tolist() == [[0.75, 0.25], [0, 1]]


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ([[0.5, 0.5]], r"shape \(1, 2\) for 2 cases"),
        ([[np.nan, np.inf], [0.5, 0.5]], "NaN or infinity for 1 of 2"),
        ([[0.5, 0.6], [0.5, 0.5]], "not probabilities"),
        ([[-1, 2], [0.5, 0.5]], "not probabilities"),
    ],
)
def test_anything_but_probabilities_is_refused(output, message):
    with pytest.raises(ModelError, match=message):
        model_returning(output).predict(CASES)
