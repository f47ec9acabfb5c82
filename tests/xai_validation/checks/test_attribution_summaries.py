import numpy as np
import pandas as pd
import pytest
from made_up_explanations import explained_table, run

from xaudit.xai_validation.attribution import Attribution
from xaudit.xai_validation.checks.attribution_summaries import attribution_summaries


def summary(column, values, subjects=None):
    """Of a single feature with these attributions toward the positive class."""
    values = np.array(values, float)[:, None]
    attribution = Attribution(values, by_class=np.stack([-values, values], axis=-1))
    explained = explained_table(
        lambda batch: attribution,
        pd.DataFrame({"feature": column}),
        model=lambda table: np.full(len(table), 0.9),
        subjects=subjects,
    )
    (curve,) = run(attribution_summaries, explained)
    return curve.series


def test_a_feature_that_works_backwards_falls_from_its_low_values_to_its_high_ones():
    ages = np.repeat([60.0, 70, 80], 10)
    series = summary([*ages, np.nan], [*(70 - ages), 99])
    assert series["median"] == [10, 0, -10]
    assert series["shade"] == [0, 0.5, 1]


@pytest.mark.parametrize(("common", "rare"), [("a", "b"), (0.0, 1.0)], ids=["category", "number"])
@pytest.mark.parametrize(("people", "medians"), [(4, [0]), (5, [0, 7])])
def test_a_bin_needs_five_subjects(common, rare, people, medians):
    series = summary([common] * 20 + [rare] * people, [0] * 20 + [7] * people)
    assert series["median"] == medians


def test_many_visits_of_four_subjects_make_no_bin():
    subjects = [*range(20), *np.repeat([20, 21, 22, 23], 3)]
    assert summary(["a"] * 20 + ["b"] * 12, [0] * 20 + [7] * 12, subjects)["median"] == [0]
