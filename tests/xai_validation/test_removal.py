import numpy as np
import pytest

from xaudit.xai_validation.removal import RemovalCurves, log_odds


def test_relevance_gain_by_hand():
    curves = RemovalCurves(
        removed=np.array([0, 0.5, 1]),
        most_first=np.array([[4.0, 0, 0], [2, 2, 0], [1, 1, 1]]),
        least_first=np.array([[4.0, 4, 0], [2, 0, 0], [1, 1, 1]]),
    )
    assert curves.relevance_gain() == pytest.approx([0.5, -0.5, 0])


def test_log_odds_are_those_of_each_cases_target_and_stay_finite():
    probabilities = np.array([[[0.2, 0.3, 0.5]], [[0.2, 0.3, 0.5]], [[0, 1, 0]]])
    odds = np.exp(log_odds(probabilities, np.array([0, 2, 1]), floor=1e-3))
    assert odds[:, 0] == pytest.approx([0.25, 1, 1000])
