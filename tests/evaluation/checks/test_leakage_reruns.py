from dataclasses import replace

import numpy as np
import pytest
from check_targets import (
    bounds,
    bounds_from,
    case_weights,
    cohort_with,
    fit_of,
    fold_of,
    model_of,
    only,
    run,
    sizes,
    weighted_means,
    why_not,
)
from helpers import audit
from sklearn.neighbors import KNeighborsClassifier

from xaudit.evaluation.checks.leakage_reruns import leakage_reruns, learns_shuffled_labels
from xaudit.evaluation.intervals import Undefined
from xaudit.evaluation.protocols.design import Design, internal_design
from xaudit.evaluation.protocols.trial import Trial, held_out
from xaudit.evaluation.settings import Evaluation, Leakage, Protocol
from xaudit.evaluation.targets import Rerunnable
from xaudit.fixtures import faults
from xaudit.fixtures.dementia import dementia_cohort

PEOPLE = np.arange(240) // 6  # 40 people with six visits each
VISITS = cohort_with(PEOPLE % 2, {"person": PEOPLE}, subjects=PEOPLE)
BY_ROW = fold_of(range(0, 240, 2), range(1, 240, 2))
IGNORED = {"rerun": "subjects ignored"}
SHUFFLED = {"rerun": "labels shuffled"}
BOTH = {"rerun": "labels shuffled, subjects ignored"}


class Memoriser:
    """A trainer whose models know the label of each person in training, and nothing else."""

    def __init__(self):
        self.calls = []

    def __call__(self, cohort, fold):
        self.calls.append((cohort, fold))
        known = dict(zip(cohort.table.person[fold.train], cohort.labels[fold.train], strict=True))
        model = model_of(lambda inputs: inputs.person.map(known).fillna(0.5), ["person"])
        return fit_of(cohort, fold, model)


def original(given=None, cohort=VISITS, trainer=None, **asked):
    """Under a `given` fold, or else five that are split by subject."""
    trainer = trainer or Memoriser()
    if given is None:
        design = internal_design(cohort, "main", cohort.cases_of("main"), Protocol(), seed=0)
    else:
        design = Design("main", [given], description="")
    fits = [Memoriser()(cohort, fold) for fold in design.folds]
    trial = Trial(cohort=cohort, fits=fits, predictions=held_out(cohort, fits), trainer=trainer)
    return Rerunnable(trial=trial, design=design, protocol=Protocol(), asked=Leakage(**asked))


def test_splitting_by_row_turns_a_guess_into_a_perfect_score():
    findings = run(leakage_reruns, original(ignore_subjects=True))
    assert [(finding.metric, finding.where, finding.value) for finding in findings] == [
        ("auroc", IGNORED, 1),
        ("accuracy", IGNORED, 1),
        ("auroc_inflation", IGNORED, 0.5),
        ("accuracy_inflation", IGNORED, 0.5),
    ]
    assert {sizes(finding) for finding in findings} == {(240, 40)}


def test_the_inflation_is_paired_by_subject():
    findings = run(leakage_reruns, original(ignore_subjects=True))
    inflation = only(findings, "accuracy_inflation", IGNORED)
    # A guess of 0.5 calls everyone ill, so what is gained is the healthy.
    gains = weighted_means(VISITS.labels == 0, case_weights(PEOPLE))
    assert bounds(inflation) == bounds_from(gains, "signed", (240, 40))
    assert inflation.control == 0
    assert inflation.p < 1e-5


def test_a_recipe_that_learns_the_disease_gains_nothing():
    def honest(cohort, fold):
        return fit_of(cohort, fold, model_of(lambda inputs: inputs.person % 2, ["person"]))

    target = original(trainer=honest, ignore_subjects=True)
    fits = [honest(VISITS, fold) for fold in target.design.folds]
    target = replace(target, trial=replace(target.trial, predictions=held_out(VISITS, fits)))
    inflation = only(run(leakage_reruns, target), "auroc_inflation", IGNORED)
    assert (inflation.value, inflation.p) == (0, 1)


def test_a_given_split_is_drawn_again_to_ignore_subjects():
    target = original(fold_of(range(120), range(120, 240)), ignore_subjects=True)
    assert only(run(leakage_reruns, target), "auroc_inflation", IGNORED).value == 0.5
    assert len(target.trial.trainer.calls) == 5


def test_there_is_no_inflation_of_an_auroc_that_is_undefined():
    healthy_only = fold_of(range(6, 228), [*range(6), *range(228, 234)])
    findings = run(leakage_reruns, original(healthy_only, ignore_subjects=True))
    inflation = only(findings, "auroc_inflation", IGNORED)
    assert (inflation.status, inflation.reason) == (
        "undefined",
        "a class is missing from the test cases",
    )
    assert only(findings, "accuracy_inflation", IGNORED).value == 1


def test_the_rerun_uses_the_stated_threshold():
    findings = run(leakage_reruns, original(ignore_subjects=True), threshold=0)
    assert only(findings, "accuracy", IGNORED).value == 0.5


def test_shuffled_labels_are_learned_only_when_split_by_row():
    findings = run(leakage_reruns, original(ignore_subjects=True, shuffle_labels=True))
    assert only(findings, "auroc", SHUFFLED).value == 0.5
    assert only(findings, "auroc", BOTH).value == 1
    assert len(findings) == 8


def test_labels_move_between_whole_subjects_of_the_design_and_folds_are_stratified_by_them():
    sources = ["main"] * 180 + ["away"] * 60
    cohort = cohort_with(PEOPLE % 2, {"person": PEOPLE}, subjects=PEOPLE, sources=sources)
    target = original(cohort=cohort, shuffle_labels=True)
    findings = run(leakage_reruns, target)
    assert [finding.where for finding in findings] == [SHUFFLED, SHUFFLED]
    for shuffled, fold in target.trial.trainer.calls:
        by_subject = shuffled.labels.reshape(40, 6)
        assert (by_subject == by_subject[:, :1]).all()
        assert (shuffled.labels[:180] != cohort.labels[:180]).any()
        assert (shuffled.labels[180:] == cohort.labels[180:]).all()
        assert np.bincount(shuffled.labels[fold.test]).tolist() == [18, 18]
    assert (cohort.labels == PEOPLE % 2).all()


def test_a_given_split_with_people_on_both_sides_learns_shuffled_labels():
    (flag,) = run(learns_shuffled_labels, original(BY_ROW, shuffle_labels=True))
    assert (flag.kind, flag.severity) == ("learns_shuffled_labels", "high")


def test_a_split_by_subject_does_not():
    assert run(learns_shuffled_labels, original(shuffle_labels=True)) == []


@pytest.mark.parametrize(("on_both_sides", "flags"), [(18, 0), (20, 1)])
def test_the_interval_must_clear_055(on_both_sides, flags):
    people = np.concatenate([np.arange(on_both_sides), np.arange(200)])
    cohort = cohort_with(people % 2, {"person": people}, subjects=people)
    split = fold_of(range(on_both_sides), range(on_both_sides, len(people)))
    target = original(split, cohort, shuffle_labels=True)
    auroc = only(run(leakage_reruns, target), "auroc", SHUFFLED)
    assert auroc.value > 0.55
    assert auroc.low == pytest.approx(0.55, abs=0.01)
    assert len(run(learns_shuffled_labels, target)) == flags == (auroc.low > 0.55)


def test_both_checks_share_one_rerun():
    target = original(BY_ROW, shuffle_labels=True)
    settings = Evaluation(resamples=200)
    list(leakage_reruns(target, settings, 0))
    list(learns_shuffled_labels(target, settings, 0))
    assert len(target.trial.trainer.calls) == 1


def test_each_check_runs_only_when_asked():
    assert "neither" in why_not(leakage_reruns, original())
    target = original(BY_ROW, ignore_subjects=True)
    assert why_not(learns_shuffled_labels, target) == "`shuffle_labels` is off"


def test_a_fitted_model_gives_one_undefined_finding_and_is_not_cleared():
    target = original(ignore_subjects=True, shuffle_labels=True)
    fitted = replace(target, trial=replace(target.trial, trainer=None))
    with pytest.raises(Undefined, match="a fitted model cannot be retrained"):
        run(leakage_reruns, fitted)
    assert why_not(learns_shuffled_labels, fitted) == "a fitted model cannot be retrained"


def test_a_rerun_without_an_auroc_is_reported_and_clears_nothing():
    target = original(fold_of(range(12, 240), range(12)), shuffle_labels=True)
    auroc = only(run(leakage_reruns, target), "auroc", SHUFFLED)
    assert auroc.status == "undefined"
    assert why_not(learns_shuffled_labels, target) == auroc.reason


def test_an_audit_shows_what_ignoring_subjects_does_for_a_model_that_memorises():
    result = audit(
        KNeighborsClassifier(1),
        dementia_cohort(150, visits=4),
        explainers=[],
        leakage={"ignore_subjects": True, "shuffle_labels": True},
    )
    assert result.finding("auroc_inflation", **IGNORED).low > 0.1
    assert result.finding("auroc", **SHUFFLED).low < 0.5
    assert result.finding("auroc", **BOTH).low > 0.7


def test_an_audit_of_a_fitted_model_says_once_that_it_cannot_be_rerun():
    leakage = {"ignore_subjects": True, "shuffle_labels": True}
    result = audit(faults.sound_model, explainers=[], leakage=leakage)
    assert result.finding("leakage_rerun").status == "undefined"
    statuses = {check.name: [one.status for one in check.runs] for check in result.results.checks}
    assert statuses["leakage_reruns"] == ["undefined"]
    assert statuses["learns_shuffled_labels"] == ["not_run"]
