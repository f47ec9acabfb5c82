from helpers import audit

from xaudit.fixtures import faults
from xaudit.fixtures.dementia import dementia_cohort


def test_a_cohort_in_which_the_main_features_are_constant_is_explained_differently():
    table = dementia_cohort(300)
    flat = table.assign(subject="x" + table.subject, memory_score=24, hippocampal_volume=3.2)
    cohorts = {"same": {"table": dementia_cohort(300, seed=1)}, "flat": {"table": flat}}
    result = audit(faults.sound_model, cohorts=cohorts)
    where = {"explainer": "shap", "versus": "main"}
    assert result.finding("cohort_consistency", cohort="same", **where).low > 0.9
    assert result.finding("cohort_consistency", cohort="flat", **where).high < 0.9
