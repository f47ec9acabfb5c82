"""Predictions and samples, on a few rows that can be counted by hand."""

from dataclasses import FrozenInstanceError, replace

import numpy as np
import pandas as pd
import pytest
from hand_made_cohort import cohort_of
from helpers import predictions

from xaudit.errors import InputError
from xaudit.evaluation.predictions import Sample, predictions_for
from xaudit.evaluation.stats.bootstrap import Weights, bootstrap

TWO_CLASSES = predictions([0, 0, 1, 1, 1], [0.2, 0.5, 0.49, 0.9, 0.6], subjects=[0, 0, 1, 2, 2])
THREE_CLASSES = predictions(
    [0, 1, 2, 2], [[0.5, 0.3, 0.2], [0.4, 0.35, 0.25], [0.1, 0.2, 0.7], [0.6, 0.1, 0.3]]
)


def test_with_two_classes_only_the_positive_one_is_judged():
    assert TWO_CLASSES.binary
    assert list(TWO_CLASSES.targets) == [1]
    assert TWO_CLASSES.narrow(1) == {}


def test_with_more_classes_each_is_judged():
    assert not THREE_CLASSES.binary
    assert list(THREE_CLASSES.targets) == [0, 1, 2]
    assert THREE_CLASSES.narrow(2) == {"class": "2"}


def test_a_score_at_the_threshold_is_positive():
    assert TWO_CLASSES.predicted.tolist() == [0, 1, 0, 1, 1]
    assert TWO_CLASSES.correct.tolist() == [True, False, False, True, True]
    assert TWO_CLASSES.confidence == pytest.approx([0.8, 0.5, 0.51, 0.9, 0.6])
    assert replace(TWO_CLASSES, threshold=0.9).predicted.tolist() == [0, 0, 0, 1, 0]


def test_of_more_classes_the_likeliest_is_predicted():
    assert THREE_CLASSES.predicted.tolist() == [0, 0, 2, 0]
    assert THREE_CLASSES.confidence.tolist() == [0.5, 0.4, 0.7, 0.6]


def test_rows_are_clustered_once_a_subject_has_two():
    assert predictions([0, 1, 1], [0.1, 0.2, 0.3], subjects=[4, 7, 7]).clustered
    assert not predictions([0, 1, 1], [0.1, 0.2, 0.3], subjects=[4, 7, 9]).clustered


def test_a_case_that_was_held_out_twice_counts_once():
    repeated = replace(TWO_CLASSES, cases=np.array([0, 0, 1, 2, 3]))
    assert (len(repeated), repeated.sizes()) == (5, (4, 3))
    assert repeated.sizes(repeated.labels == 1) == (3, 2)


def test_a_ranking_runs_downward_and_marks_the_ends_of_ties():
    tied = predictions([0, 1, 0, 1], [0.3, 0.9, 0.3, 0.0])
    order, last_of_tie = tied.ranking(1)
    assert tied.scores[order, 1].tolist() == [0.9, 0.3, 0.3, 0.0]
    assert last_of_tie.tolist() == [True, False, True, True]
    assert tied.ranking(1)[0] is order


def test_each_of_more_classes_is_ranked_by_its_own_score():
    orders = [THREE_CLASSES.ranking(target)[0].tolist() for target in range(3)]
    assert orders == [[3, 0, 1, 2], [1, 0, 2, 3], [2, 3, 1, 0]]


def test_tiny_risks_still_rank_the_negative_class():
    order, last_of_tie = predictions([0, 1, 0], [2e-20, 3e-20, 1e-20]).ranking(0)
    assert (order.tolist(), last_of_tie.tolist()) == ([2, 0, 1], [True, True, True])


def test_taking_rows_takes_them_from_every_field():
    whole = replace(
        TWO_CLASSES,
        cases=np.array([5, 6, 7, 8, 9]),
        folds=np.array([0, 0, 1, 3, 3]),
        groups=pd.DataFrame({"sex": list("ffmmm")}),
        threshold=0.3,
    )
    part = whole.take(np.array([3, 0]))
    assert (part.labels.tolist(), part.scores[:, 1].tolist()) == ([1, 0], [0.9, 0.2])
    assert (part.subjects.tolist(), part.cases.tolist()) == ([2, 0], [8, 5])
    assert (part.folds.tolist(), part.groups.sex.tolist()) == ([3, 0], ["m", "f"])
    assert part.threshold == 0.3


def test_pooling_averages_a_subjects_scores_within_each_fold():
    rows = predictions([1, 0, 1, 1, 0, 0], [0.9, 0.1, 0.5, 0.4, 0.3, 0.6], [8, 3, 8, 8, 3, 3])
    pooled = replace(rows, folds=np.array([0, 0, 0, 1, 0, 1])).pooled()
    assert (pooled.subjects.tolist(), pooled.folds.tolist()) == ([3, 3, 8, 8], [0, 1, 0, 1])
    assert pooled.labels.tolist() == [0, 0, 1, 1]
    assert pooled.scores[:, 1] == pytest.approx([0.2, 0.6, 0.7, 0.4])


def test_subjects_with_two_labels_cannot_be_pooled():
    mixed = predictions([0, 1, 1, 1, 0, 1, 1], [0.5] * 7, subjects=[0, 0, 0, 1, 1, 2, 2])
    with pytest.raises(InputError, match="2 subjects have more than one label"):
        mixed.pooled()


def joined(scores, threshold=None):
    scores = np.array(scores, float)
    cohort = cohort_of([0, 0, scores.shape[1] - 1, 1], subjects=[4, 5, 6, 7])
    return predictions_for(cohort, np.array([3, 1]), scores, np.array([0, 2]), threshold)


def test_scores_are_joined_to_their_cases():
    result = joined([[0.2, 0.8], [0.7, 0.3]])
    assert (result.labels.tolist(), result.subjects.tolist()) == ([1, 0], [7, 5])
    assert (result.cases.tolist(), result.folds.tolist()) == ([3, 1], [0, 2])
    assert (result.classes, result.groups.ward.tolist()) == (("a", "b"), [0, 1])
    assert result.scores[:, 1].tolist() == [0.8, 0.3]


@pytest.mark.parametrize(
    ("extreme", "given", "probabilities", "threshold"),
    [
        ([0, 1], None, True, 0.5),
        ([0, 1], 0, True, 0),
        ([0, 1], 1, True, 1),
        ([-0.01, 1], None, False, None),
        ([0, 1.01], None, False, None),
        ([0, 9], 7, False, 7),
    ],
)
def test_only_probabilities_get_a_default_threshold(extreme, given, probabilities, threshold):
    result = joined([extreme, [0.5, 0.5]], given)
    assert (result.probabilities, result.threshold) == (probabilities, threshold)


@pytest.mark.parametrize("threshold", [-0.01, 1.01])
def test_a_threshold_outside_the_probabilities_is_refused(threshold):
    with pytest.raises(InputError, match=f"The threshold {threshold} lies outside"):
        joined([[0.2, 0.8], [0.7, 0.3]], threshold)


def test_three_classes_take_no_threshold():
    scores = [[0.2, 0.7, 0.1], [0.7, 0.2, 0.1]]
    assert joined(scores).predicted.tolist() == [1, 0]
    with pytest.raises(InputError, match="A threshold needs two classes"):
        joined(scores, 0.5)


def test_counts_of_two_classes_follow_the_weights():
    by_subject = np.array([[1, 2], [1, 0], [1, 3]], np.uint8)
    sample = Sample(TWO_CLASSES, Weights(by_subject, TWO_CLASSES.subjects))
    assert sample.hits.tolist() == [[1, 2], [2, 6]]
    assert sample.actual.tolist() == [[2, 4], [3, 6]]
    assert sample.predicted.tolist() == [[2, 2], [3, 8]]
    assert sample.total.tolist() == [5, 10]


def test_counts_of_three_classes():
    sample = Sample.plain(THREE_CLASSES)
    assert sample.hits.tolist() == [[1], [0], [1]]
    assert sample.actual.tolist() == [[1], [1], [2]]
    assert sample.predicted.tolist() == [[3], [0], [1]]


def test_a_sample_resamples_subjects():
    weights = Sample.resampled(TWO_CLASSES, resamples=7, seed=3).weights
    assert weights.units.tolist() == [0, 0, 1, 2, 2]
    assert np.array_equal(weights.matrix, bootstrap(np.arange(3), resamples=7, seed=3).matrix)


def test_parts_and_other_scores_share_the_resamples():
    sample = Sample.resampled(TWO_CLASSES, resamples=7, seed=3)
    part = sample.take(TWO_CLASSES.labels == 1)
    assert part.predictions.cases.tolist() == [2, 3, 4]
    assert part.total.tolist() == sample.actual[1].tolist()
    reversed_scores = sample.rescored(TWO_CLASSES.scores[:, ::-1])
    assert reversed_scores.predictions.predicted.tolist() == [1, 1, 1, 0, 0]
    assert reversed_scores.weights is sample.weights


def test_one_check_cannot_swap_what_the_next_is_given():
    sample = Sample.plain(TWO_CLASSES)
    with pytest.raises(FrozenInstanceError):
        sample.predictions = THREE_CLASSES
    with pytest.raises(FrozenInstanceError):
        sample.predictions.threshold = 0.1
    with pytest.raises(FrozenInstanceError):
        sample.weights.units = np.arange(5)


def test_samples_and_their_parts_can_be_keys_since_they_compare_by_identity():
    sample = Sample.plain(TWO_CLASSES)
    for part in (sample, sample.predictions, sample.weights):
        assert len({part, part, replace(part)}) == 2
