import numpy as np
import pandas as pd
import pytest
from helpers import audit
from made_up_explanations import (
    explain,
    explained_table,
    explainer_of,
    normal_table,
    run,
    true_terms,
)
from scipy.stats import ttest_rel

from xaudit.evaluation.check import NotApplicable
from xaudit.fixtures import faults
from xaudit.fixtures.dementia import dementia_cohort
from xaudit.record.measures.explanations import FAITHFULNESS
from xaudit.xai_validation.checks.comparison import breakdown_checks
from xaudit.xai_validation.targets import AllExplainers

BY_GROUP, DIFFERENCES = breakdown_checks([FAITHFULNESS])


def all_explainers(scores, wards=None, subjects=None, smallest_group=10):
    """From each explainer's faithfulness for each case."""
    table = normal_table(len(next(iter(scores.values()))))
    groups = pd.DataFrame(index=table.index)
    if wards is not None:
        groups["ward"] = pd.Categorical(wards)
    chosen = explained_table(true_terms, table, groups=groups, subjects=subjects)
    by_explainer = {}
    for name, values in scores.items():
        explained = explain(chosen, explainer_of(true_terms, name))
        by_explainer[explained] = [explained.scores(FAITHFULNESS, values, "signed")]
    return AllExplainers(chosen, [], by_explainer, smallest_group)


def small_ward(scores, **options):
    """The finding of a ward with these scores, beside a ward of 20 that scores 0.8."""
    wards = ["large"] * 20 + ["small"] * len(scores)
    outputs = run(BY_GROUP, all_explainers({"one": [0.8] * 20 + scores}, wards, **options))
    assert outputs.finding("faithfulness", group="ward", level="large").value == pytest.approx(0.8)
    return outputs.finding("faithfulness", group="ward", level="small")


@pytest.mark.parametrize("smallest", [5, 10])
def test_a_badly_explained_ward_shows_from_the_smallest_group_on(smallest):
    assert small_ward([-0.5] * smallest, smallest_group=smallest).value == pytest.approx(-0.5)
    hidden = small_ward([-0.5] * (smallest - 1), smallest_group=smallest)
    assert (hidden.status, hidden.value, hidden.cases) == ("undefined", None, None)


def test_only_subjects_with_a_score_count_toward_the_smallest_group():
    assert small_ward([-0.5] * 9 + [np.nan]).value is None
    nine_seen_twice = [*range(20), *np.repeat(np.arange(20, 29), 2)]
    assert small_ward([-0.5] * 18, subjects=nine_seen_twice).value is None


def test_an_audit_holds_explanations_to_its_smallest_group():
    table = dementia_cohort(39).assign(ward=["nine"] * 9 + ["ten"] * 10 + ["twenty"] * 20)
    result = audit(
        faults.sound_model,
        table,
        groups=["ward"],
        data={"drop": ["ward"]},
        explainers=[faults.sound_explainer],
        evaluation={"resamples": 200, "smallest_group": 10},
        explanations={"background_rows": 1},
    )
    by_level = result.select("faithfulness", explainer=..., group="ward", level=...)
    statuses = {finding.where["level"]: finding.status for finding in by_level}
    assert statuses == {"(other)": "undefined", "ten": "ok", "twenty": "ok"}


def test_a_slightly_worse_explainer_shows_because_the_cases_are_paired():
    rng = np.random.default_rng(0)
    sound = rng.uniform(-0.9, 0.9, 30)
    worse = sound - 0.05 + rng.normal(0, 0.01, 30)
    (finding,) = run(DIFFERENCES, all_explainers({"sound": sound, "worse": worse}))
    assert finding.metric == "faithfulness_difference"
    assert finding.where == {"explainer": "sound", "versus": "worse"}
    paired = ttest_rel(sound, worse).confidence_interval()
    assert (finding.low, finding.high) == pytest.approx(tuple(paired), abs=0.001)
    assert finding.p_adjusted < 0.001


@pytest.mark.parametrize("check", [BY_GROUP, DIFFERENCES])
def test_one_explainer_without_groups_leaves_nothing_to_compare(check):
    with pytest.raises(NotApplicable):
        run(check, all_explainers({"one": [0.5] * 4}))
