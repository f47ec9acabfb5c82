import numpy as np
import pandas as pd
import pytest
from data_files import cohort_of

from xaudit import InputError
from xaudit.data.arrays import count, cross_count, dense, subject_labels

TABLE = pd.DataFrame({"id": list("abcde"), "y": [0, 0, 0, 0, 1], "x": [10, 20, 30, 40, 50]})


def cohort(table=TABLE, **keys):
    return cohort_of(table=table, label="y", subject="id", **keys)


def test_codes_are_renumbered_and_counted():
    codes = np.array([7, 2, 7, 4])
    assert dense(codes).tolist() == [2, 0, 2, 1]
    assert count(codes) == 3


def test_pairs_of_codes_are_counted_with_their_weights():
    rows = np.array([0, 0, 2, 0])
    columns = np.array([1, 1, 0, 0])
    assert cross_count(rows, columns, 2).tolist() == [[1, 2], [0, 0], [1, 0]]
    weights = np.array([0.5, 2, 3, 4])
    assert cross_count(rows, columns, 2, weights).tolist() == [[4, 2.5], [0, 0], [3, 0]]


def test_a_subject_has_the_rarest_of_its_labels():
    subjects = np.array([0, 0, 1, 1, 2, 2])
    labels = np.array([0, 1, 0, 0, 1, 2])
    assert subject_labels(subjects, labels).tolist() == [1, 0, 2]


def test_taken_cases_keep_their_values_subjects_and_rows():
    taken = cohort().take(np.array([4, 1]))
    assert taken.table["x"].tolist() == [50, 20]
    assert taken.labels.tolist() == [1, 0]
    assert taken.subjects.tolist() == [4, 1]
    assert taken.rows.tolist() == [5, 2]


def test_downsampling_caps_each_class_and_counts_the_rest():
    fewer = cohort().downsampled(2, np.random.default_rng(0))
    assert fewer.labels.tolist() == [0, 0, 1]
    assert fewer.unsampled == {"main": 2}


def test_the_digest_follows_values_and_labels_but_not_types_or_identifiers():
    digest = cohort().digest()
    assert cohort(TABLE.astype({"x": float})).digest() == digest
    assert cohort(TABLE.assign(id=list("fghij"))).digest() == digest
    assert cohort(TABLE.assign(x=TABLE["x"] + 1)).digest() != digest
    assert cohort(TABLE.assign(y=1 - TABLE["y"])).digest() != digest


def test_a_model_may_go_without_earlier_visits_but_not_without_its_images():
    assert cohort().columns_for(["table", "earlier_visits"]) == ["x"]
    assert cohort(visit="x").columns_for(["table", "earlier_visits"]) == ["x", "earlier_visits"]
    with pytest.raises(InputError, match="it takes 'image'"):
        cohort().columns_for(["image"])
