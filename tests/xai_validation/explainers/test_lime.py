import numpy as np
import pytest
from made_up_explanations import batch_of, normal_table

from xaudit.xai_validation.explainers.lime import lime


def test_lime_recovers_the_terms_of_an_additive_model():
    slopes = np.array([0.1, -0.05, 0.02, 0])
    batch = batch_of(normal_table(10), lambda table: 0.5 + table @ slopes, background_rows=1)
    terms = (batch.cases - batch.masker.background.iloc[0]).to_numpy() * slopes
    expected = np.where(batch.targets[:, None] == 1, terms, -terms)
    # The penalty shrinks the terms by about a tenth.
    assert lime.explain(batch).values == pytest.approx(0.9 * expected, abs=0.01)
