import numpy as np
import pytest
from made_up_explanations import explained_table, normal_table, run

from xaudit.xai_validation.attribution import Attribution
from xaudit.xai_validation.checks.numerical_error import (
    attribution_completeness,
    attribution_sampling_error,
)


def with_errors(**errors):
    return explained_table(lambda batch: Attribution(np.ones((4, 4)), **errors), normal_table(4))


def test_one_badly_sampled_feature_shows_in_the_root_mean_square():
    explained = with_errors(standard_errors=np.tile([0.0, 0, 0, 6], (4, 1)))
    assert run(attribution_sampling_error, explained).finding("attribution_error").value == 3


def test_a_path_that_misses_its_sum_shows():
    explained = with_errors(completeness_errors=np.array([0, 0, 0, 2.0]))
    finding = run(attribution_completeness, explained).finding("completeness_error")
    assert finding.value == pytest.approx(0.5)
    assert finding.low > 0
