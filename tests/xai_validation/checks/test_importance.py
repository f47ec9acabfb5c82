import pytest
from made_up_explanations import explained_table, normal_table, run

from xaudit.xai_validation.checks.importance import feature_importance


def test_a_feature_whose_signs_cancel_still_comes_first():
    values = [[1, 5, 0, 2], [1, -5, 0, 2], [1, 5, 0, 2], [1, -5, 8, 4]]
    findings = run(feature_importance, explained_table(values, normal_table(4)))
    assert [finding.where["feature"] for finding in findings] == ["x1", "x3", "x2", "x0"]
    assert [finding.value for finding in findings] == pytest.approx([5, 2.5, 2, 1])
    assert findings[2].low == 0  # where a symmetric interval would reach below
