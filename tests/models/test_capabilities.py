import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.svm import SVC

from xaudit.models.capabilities import (
    GivesProbabilities,
    HasAttention,
    HasEncoding,
    HasTerms,
    HasTreeImportances,
    has,
)
from xaudit.models.frameworks import FusionAD


@pytest.mark.parametrize(
    ("members", "attention", "terms"),
    [(["ebm"], False, True), (["tabnet"], True, False), (["ebm", "tabtransformer"], True, True)],
)
def test_a_method_that_is_switched_off_is_absent(members, attention, terms):
    assert has(FusionAD(members), HasAttention) is attention
    assert has(FusionAD(members), HasTerms) is terms


def test_an_svm_gives_no_probabilities():
    assert not has(SVC(), GivesProbabilities)
    assert has(RandomForestClassifier(), GivesProbabilities)


def test_a_property_counts_only_once_it_has_a_value():
    forest = RandomForestClassifier(2)
    assert not has(forest, HasTreeImportances)
    assert has(forest.fit([[0], [1]], [0, 1]), HasTreeImportances)


def test_a_wrapper_has_what_it_passes_on():
    forest = RandomForestClassifier(2).fit([[0], [1]], [0, 1])
    assert has(FrozenEstimator(forest), HasTreeImportances)


def test_a_parameter_is_not_taken_for_a_method_of_the_same_name():
    class Vendor:
        encoding = "one-hot"

    assert not has(Vendor(), HasEncoding)
