import numpy as np
import pytest
from made_up_explanations import batch_of, linear_model, normal_table

from xaudit.evaluation.intervals import Undefined
from xaudit.xai_validation.explainers.attention import attention
from xaudit.xai_validation.explainers.attention_rollout import attention_rollout

# In the first layer, feature 0 reads feature 1. In the second, the class token reads feature 0.
LAYERS = np.array(
    [
        [[1.0, 0, 0], [0, 0, 1], [0, 0, 1]],
        [[0.0, 1, 0], [0, 1, 0], [0, 0, 1]],
    ]
)


class Attending:
    def __init__(self, weights):
        self.weights = weights

    def predict_proba(self, X):
        return np.full(len(X), 0.9)

    def attention(self, X):
        return np.array([self.weights] * len(X))


def test_attention_is_the_mean_over_layers():
    attribution = attention.explain(batch_of(normal_table(2, 2), Attending(LAYERS)))
    assert attribution.values.tolist() == [[0.5, 0]] * 2
    assert attribution.attention_pairs.tolist() == [[0.5, 0.5], [0, 1]]


def test_rollout_follows_a_feature_through_another():
    attribution = attention_rollout.explain(batch_of(normal_table(2, 2), Attending(LAYERS)))
    assert attribution.values.tolist() == [[0.25, 0.25]] * 2


@pytest.mark.parametrize("explainer", [attention, attention_rollout])
def test_one_weight_for_each_feature_is_taken_as_it_is(explainer):
    batch = batch_of(normal_table(2, 2), Attending([0.3, 0.7]))
    assert explainer.explain(batch).values.tolist() == [[0.3, 0.7]] * 2


@pytest.mark.parametrize("explainer", [attention, attention_rollout])
def test_a_model_without_attention_is_undefined(explainer):
    with pytest.raises(Undefined, match="no method `attention`"):
        explainer.explain(batch_of(normal_table(), linear_model))
