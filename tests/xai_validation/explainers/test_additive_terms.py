import numpy as np
import pytest
from made_up_explanations import SLOPES, batch_of, linear_model, normal_table, true_terms

from xaudit.evaluation.intervals import Undefined
from xaudit.xai_validation.explainers.additive_terms import additive_terms


class Additive:
    def predict_proba(self, X):
        return linear_model(X)

    def terms(self, X):
        terms = X.to_numpy() * SLOPES
        return np.stack([-terms, terms], axis=-1)


def test_the_terms_are_those_of_the_predicted_class():
    batch = batch_of(normal_table(), Additive())
    assert additive_terms.explain(batch).values == pytest.approx(true_terms(batch))


def test_a_model_without_terms_is_undefined():
    with pytest.raises(Undefined, match="no method `terms`"):
        additive_terms.explain(batch_of(normal_table(), linear_model))
