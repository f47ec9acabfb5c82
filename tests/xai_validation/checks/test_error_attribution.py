import numpy as np
import pytest
from made_up_explanations import explained_table, normal_table, run

from xaudit.evaluation.check import NotApplicable
from xaudit.xai_validation.checks.error_attribution import error_attribution


def with_mistakes(mistakes, subjects=None):
    """Every case is called positive. Feature 0 always says so, and feature 2 where it is wrong."""
    labels = np.ones(20, int)
    labels[:mistakes] = 0
    values = np.zeros((20, 4))
    values[:, 0] = 1
    values[:mistakes, 2] = 3
    return explained_table(
        values,
        normal_table(20),
        model=lambda table: np.full(len(table), 0.9),
        labels=labels,
        subjects=subjects,
    )


def test_the_feature_behind_five_mistakes_comes_first():
    first, second = run(error_attribution, with_mistakes(5), top=2)
    assert (first.where["feature"], first.value, first.control, first.cases) == ("x2", 3, 0, 5)
    assert (second.where["feature"], second.value, second.control) == ("x0", 1, 1)


@pytest.mark.parametrize(("mistakes", "subjects"), [(4, None), (8, np.arange(20) // 2), (16, None)])
def test_nothing_is_shown_of_four_subjects_whether_wrong_or_right(mistakes, subjects):
    with pytest.raises(NotApplicable, match="fewer than 5"):
        run(error_attribution, with_mistakes(mistakes, subjects))
