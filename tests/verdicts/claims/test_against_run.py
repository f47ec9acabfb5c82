import numpy as np
import pytest
from made_up_claims import claim, finding, run_with

import xaudit
from xaudit.verdicts.claims.against_run import against_run
from xaudit.verdicts.claims.ruling import Ruling
from xaudit.verdicts.claims.stated import StatedSet

SO_FAR = Ruling("not_checkable", "So far.")
# Its ends are exact in binary, so that a claim can lie on one.
OBSERVED = finding(value=0.75, low=0.6875, high=0.78125, cases=1000)
GIVES = "The run gives 0.750 (0.688 to 0.781)"


def ruling(stated, observed=OBSERVED, run=None, so_far=SO_FAR, **test_set):
    return against_run(so_far, stated, StatedSet(**test_set), observed, run or run_with())


def difference(stated=None, **keys):
    """Why a run that gives the very figure does not reproduce it."""
    verdict, reason = ruling(stated or claim("auroc", "0.75"), **keys)
    if verdict == "reproduced":
        return None
    assert verdict == "not_checkable"
    return reason.removeprefix(f"So far. {GIVES}, but ").removesuffix(", so it settles nothing.")


def test_the_three_verdicts_of_a_run():
    assert ruling(claim("auroc", "0.75")) == (
        "reproduced",
        f"{GIVES}, which agrees to the digits printed.",
    )
    assert ruling(claim("auroc", "0.77")) == (
        "consistent",
        f"{GIVES}. Sampling error could explain the difference; that does not verify the claim.",
    )
    assert ruling(claim("auroc", "0.90")) == (
        "contradicted",
        f"{GIVES}. Sampling error cannot explain the difference.",
    )


def test_a_model_that_the_run_trained_may_differ_from_the_claimed_one():
    run = run_with(kind="recipe")
    assert ruling(claim("auroc", "0.90"), run=run).reason.endswith(
        "difference; the run trained its own model, which may differ from theirs."
    )
    about_all_models = OBSERVED.replace(model=None)
    assert ruling(claim("auroc", "0.90"), about_all_models, run).reason.endswith("difference.")


@pytest.mark.parametrize(
    ("value", "verdict"),
    [
        ("0.6874", "contradicted"),  # under 0.6875
        ("0.6875", "consistent"),
        ("25/32", "consistent"),  # 0.78125
        ("0.78126", "contradicted"),
        ("> 0.6875", "reproduced"),
        ("> 0.69", "consistent"),
        ("< 0.78", "consistent"),
        ("< 0.79", "reproduced"),
        ("> 0.79", "contradicted"),
    ],
)
def test_a_claim_against_the_runs_interval(value, verdict):
    assert ruling(claim("auroc", value)).verdict == verdict


@pytest.mark.parametrize(
    ("value", "verdict"),
    [
        ("0.623", "contradicted"),
        ("0.625", "consistent"),
        ("0.812", "consistent"),
        ("0.8126", "contradicted"),
    ],
)
def test_the_interval_widens_for_a_claim_about_fewer_cases(value, verdict):
    """By the root of 1 + 300/100, to 0.75 − 2 × 0.0625 and 0.75 + 2 × 0.03125."""
    observed = OBSERVED.replace(cases=300)
    assert ruling(claim("auroc", value), observed, cases=100).verdict == verdict


@pytest.mark.parametrize(
    ("run_cases", "verdict"), [(None, "contradicted"), (150, "contradicted"), (151, "consistent")]
)
def test_it_widens_only_for_a_run_that_is_over_half_as_large_again(run_cases, verdict):
    observed = OBSERVED.replace(cases=run_cases)
    assert ruling(claim("auroc", "0.790"), observed, cases=100).verdict == verdict


@pytest.mark.parametrize(("error", "verdict"), [(4e-13, "reproduced"), (1e-7, "not_checkable")])
def test_floating_point_error_is_no_difference(error, verdict):
    assert ruling(claim("auroc", "3/4"), finding(value=0.75 - error)).verdict == verdict


def test_a_figure_without_an_interval_can_agree_but_not_contradict():
    assert ruling(claim("auroc", "> 0.7"), finding()).verdict == "reproduced"
    assert ruling(claim("auroc", "0.9"), finding()) == (
        "not_checkable",
        "So far. The run gives 0.750, without an interval to judge the difference by.",
    )


def test_no_run_redeems_an_impossible_claim():
    assert ruling(claim("auroc", "0.75"), so_far=Ruling("impossible", "No.")) == (
        "impossible",
        f"No. {GIVES}, which agrees to the digits printed.",
    )


@pytest.mark.parametrize(
    ("model", "observed", "lack"),
    [
        ("forest", None, "model 'forest'"),
        ("net", None, "such figure"),
        (
            None,
            finding(value=None, status="undefined", reason="one class"),
            "such figure: one class",
        ),
    ],
)
def test_without_the_figure_the_verdict_stays(model, observed, lack):
    stated = claim("auroc", "0.75", model=model)
    assert ruling(stated, observed, so_far=Ruling("consistent", "Fits.")) == (
        "consistent",
        f"Fits. The run has no {lack}.",
    )


@pytest.mark.parametrize(
    ("dataset", "cohort", "data", "speaks"),
    [
        ("main", "main", None, True),
        ("Visits", "main", None, True),
        ("oasis", "main", {"table": "visits.csv", "name": "OASIS"}, True),
        ("scans", "main", {"table": None, "images": "scans"}, True),
        ("ADNI", "main", None, False),
        ("other", "other", None, True),
        ("visits", "other", None, False),
    ],
)
def test_a_run_speaks_only_of_its_own_data(dataset, cohort, data, speaks):
    why = difference(
        claim("auroc", "0.75", dataset=dataset),
        observed=OBSERVED.replace(cohort=cohort),
        run=run_with(data=data),
    )
    assert why == (None if speaks else f"on other data than {dataset}")


@pytest.mark.parametrize(
    ("stated", "protocol", "speaks"),
    [
        ("Split by subject, 5-fold,", "5-fold, split by subject", True),
        ("5-fold, hold-out", "5-fold, split by subject", False),
        ("5-fold", "15-fold", False),
        ("80/10", "80/10/10 hold-out", False),
        ("10/10", "80/10/10 hold-out", False),
    ],
)
def test_a_run_speaks_only_under_its_own_protocol(stated, protocol, speaks):
    why = difference(claim("auroc", "0.75", protocol=stated), run=run_with(protocol=protocol))
    assert why == (None if speaks else f"under another protocol ({protocol})")


def test_the_threshold_matters_only_to_counted_figures():
    recall = claim("recall", "0.75")
    run = run_with(threshold=0.2)
    assert difference(recall) is None
    assert difference(recall, run=run) == "at the threshold 0.2, not 0.5"
    assert difference(recall, run=run, threshold=0.2) is None
    assert difference(run=run) is None


@pytest.mark.parametrize(
    ("counts", "why"),
    [
        ({"Yes": 400, "No": 600}, None),
        ({"yes": 600, "no": 400}, "on other class sizes than those stated"),
        ({"ill": 600, "no": 400}, None),  # not known to be other sizes
        ({"yes": 60, "no": 40}, None),  # one fold
    ],
)
def test_a_run_speaks_only_of_its_own_class_sizes(counts, why):
    assert difference(counts=counts) == why


@pytest.mark.parametrize(
    ("cases", "speaks"),
    [
        (1000, True),
        (1010, True),  # within 1% of the cohort
        (1011, False),
        (98, True),  # within 2 of a fold
        (97, False),
        (300, True),  # the finding's own
        (50, False),  # another cohort's
    ],
)
def test_a_run_speaks_only_of_a_test_set_of_the_stated_size(cases, speaks):
    why = difference(observed=OBSERVED.replace(cases=300), cases=cases)
    assert why == (None if speaks else f"on other cases than the {cases:,} stated")


@pytest.mark.parametrize(("right", "cases"), [(3, 5), (2, 6), (4, 6), (7, 10)])
def test_a_ratio_is_reproduced_by_a_run_with_just_that_count(right, cases):
    labels = np.arange(cases) % 2
    called = np.where(np.arange(cases) < right, labels, 1 - labels)
    run = xaudit.score(labels, called * 0.8 + 0.1, resamples=200)
    stated = {"claim": [{"metric": "accuracy", "value": f"{right}/{cases}"}]}
    assert xaudit.claims(stated, run).results.claims[0].verdict == "reproduced"
