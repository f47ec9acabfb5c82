"""What holds for every check of explanations."""

from collections import Counter

import numpy as np
import pytest
from made_up_explanations import explained_scans, explained_table, explainer_of, run, true_terms

from xaudit.discovery import declared_in
from xaudit.evaluation.check import Check, NotApplicable
from xaudit.evaluation.intervals import Undefined
from xaudit.xai_validation.explained import Chosen, Explained

CHECKS = declared_in("xaudit.xai_validation.checks", Check)
OF_ONE_EXPLAINER = [check for check in CHECKS if check.of in (Chosen, Explained)]
TARGETS = {
    "table": lambda: explained_table(true_terms),
    "one ranking": lambda: explained_table(explainer_of(true_terms, per_case=False)),
    "heatmaps": lambda: explained_scans(np.random.default_rng(0).random((4, 4, 4))),
}


def test_no_two_checks_share_a_name():
    checks = [*CHECKS, *declared_in("xaudit.evaluation.checks", Check)]
    counts = Counter(check.name for check in checks)
    assert [name for name, count in counts.items() if count > 1] == []


@pytest.mark.parametrize("check", CHECKS, ids=lambda check: check.name)
def test_a_checks_first_line_is_a_whole_sentence(check):
    assert check.function.__doc__.splitlines()[0].endswith(".")


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        (
            "table",
            {
                "feature_importance",
                "mdmc_by_masking",
                "table_faithfulness",
                "error_attribution",
                "stability_under_noise",
            },
        ),
        ("one ranking", {"feature_importance", "mdmc_by_masking"}),
        (
            "heatmaps",
            {
                "heatmap_faithfulness",
                "localisation",
                "stability_under_noise",
                "weight_randomisation",
            },
        ),
    ],
)
def test_a_check_gives_something_or_says_why_it_does_not_apply(target, expected):
    explained = TARGETS[target]()
    applied = set()
    for check in OF_ONE_EXPLAINER:
        try:
            outputs = run(check, explained)
        except NotApplicable:
            continue
        except Undefined:
            outputs = ["the reason"]
        assert outputs, check.name
        applied.add(check.name)
    assert applied == expected
