import numpy as np
import pandas as pd
import pytest
from made_up_explanations import batch_of, linear_model, normal_table
from sklearn.tree import DecisionTreeClassifier

from xaudit.evaluation.intervals import Undefined
from xaudit.models.pipelines import prepared
from xaudit.xai_validation.explainers.tree_importance import tree_importance


def test_a_category_gets_the_importance_of_all_its_levels():
    table = pd.DataFrame({"age": np.repeat([60.0, 70], 4), "site": list("abcd") * 2})
    tree = prepared(DecisionTreeClassifier(random_state=0)).fit(table, [1, 1, 0, 0] * 2)
    values = tree_importance.explain(batch_of(table, tree)).values
    assert values == pytest.approx(np.tile([0, 1], (8, 1)))


def test_a_model_without_trees_is_undefined():
    with pytest.raises(Undefined, match="no `feature_importances_`"):
        tree_importance.explain(batch_of(normal_table(), linear_model))
