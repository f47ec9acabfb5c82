import pytest
from made_up_claims import claim
from pydantic import ValidationError

from xaudit.verdicts.claims.stated import Claims, StatedSet

ANY_CLAIM = claim("accuracy", "0.9")


def test_a_claim_is_named_by_its_measure_and_class_or_average():
    assert str(claim("AUC", "0.9")) == "auroc 0.9"
    assert str(claim("Sensitivity", "90%", "AD")) == "recall of 'AD' 90%"
    assert str(claim("f1", "0.9", average="macro")) == "macro f1 0.9"


@pytest.mark.parametrize(
    ("metric", "is_counted", "is_share"),
    [
        ("accuracy", True, True),
        ("balanced_accuracy", True, True),
        ("recall", True, True),
        ("specificity", True, True),
        ("precision", True, True),
        ("npv", True, True),
        ("f1", True, True),
        ("auroc", False, True),
        ("calibration_slope", False, False),
    ],
)
def test_which_measures_are_counts_and_shares(metric, is_counted, is_share):
    assert claim(metric, "0.9").is_counted is is_counted
    assert claim(metric, "0.9").is_at_most_1 is is_share


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"value": 0.9}, "put it in quotes"),
        ({"metric": "brier", "value": "good"}, "write it as printed"),
        ({"value": "1.01"}, 'if "1.01" is a percentage, add %'),
        ({"of_class": "a", "average": "macro"}, "not both"),
    ],
)
def test_an_unclear_claim_is_refused(keys, message):
    with pytest.raises(ValidationError, match=message):
        claim(**{"metric": "recall", "value": "0.9"} | keys)


@pytest.mark.parametrize(
    ("metric", "value"), [("recall", "1.00"), ("recall", "101%"), ("calibration_slope", "1.2")]
)
def test_a_figure_that_lacks_no_percent_sign_is_read(metric, value):
    assert claim(metric, value).value == value


@pytest.mark.parametrize(
    ("keys", "names", "size"),
    [
        ({}, [], None),
        ({"cases": 9, "classes": ["a", "b"]}, ["a", "b"], 9),
        ({"counts": {"b": 2, "a": 3}}, ["b", "a"], 5),
        ({"counts": {"b": 2, "a": 3}, "cases": 5}, ["b", "a"], 5),
    ],
)
def test_the_classes_and_size_of_a_test_set(keys, names, size):
    assert StatedSet(**keys).names == names
    assert StatedSet(**keys).size == size


def test_a_test_set_must_agree_with_itself():
    with pytest.raises(ValidationError, match="not the sum"):
        StatedSet(counts={"a": 2, "b": 3}, cases=6)
    with pytest.raises(ValidationError, match="at least two"):
        StatedSet(classes=["a"])
    with pytest.raises(ValidationError, match="has no cases"):
        StatedSet(counts={"a": 0, "b": 0})
    with pytest.raises(ValidationError, match="each row must add up to its count"):
        StatedSet(counts={"a": 2, "b": 3}, matrix=[[2, 1], [0, 2]])


@pytest.mark.parametrize(
    ("key", "last_allowed", "first_refused"),
    [("cases", 1, 0), ("cases", 10_000_000, 10_000_001), ("folds", 2, 1), ("folds", 1000, 1001)],
)
def test_the_limits_of_a_test_set(key, last_allowed, first_refused):
    StatedSet(**{key: last_allowed})
    with pytest.raises(ValidationError, match=key):
        StatedSet(**{key: first_refused})


@pytest.mark.parametrize(("last_allowed", "first_refused"), [(1, 0), (2000, 2001)])
def test_the_limits_on_the_number_of_claims(last_allowed, first_refused):
    Claims(claim=[ANY_CLAIM] * last_allowed)
    with pytest.raises(ValidationError, match="claim"):
        Claims(claim=[ANY_CLAIM] * first_refused)


def test_the_limit_on_the_number_of_classes():
    claims = [claim("recall", "0.9", f"c{index}") for index in range(101)]
    Claims(claim=claims[:100])
    with pytest.raises(ValidationError, match="more than 100 classes"):
        Claims(claim=claims)


@pytest.mark.parametrize(
    ("stated", "keys"),
    [
        (claim("recall", "0.9", "tumor"), {}),
        (ANY_CLAIM, {"positive": "tumor"}),
        (ANY_CLAIM, {"available": {"tumor": 5}}),
    ],
)
def test_a_class_must_be_one_of_the_test_set(stated, keys):
    Claims(test_set=StatedSet(classes=["Tumor", "normal"], **keys), claim=[stated])
    with pytest.raises(ValidationError, match=r"no class 'tumor'\. Did you mean 'tumour'"):
        Claims(test_set=StatedSet(classes=["tumour", "normal"], **keys), claim=[stated])


def test_a_claim_takes_the_dataset_and_protocol_that_it_lacks():
    stated = Claims(
        test_set=StatedSet(dataset="OASIS", protocol="5-fold"),
        claim=[claim("f1", "0.9", dataset="ADNI"), claim("f1", "0.9", protocol="hold-out")],
    )
    filled = [(each.dataset, each.protocol) for each in stated.with_defaults()]
    assert filled == [("ADNI", "5-fold"), ("OASIS", "hold-out")]


@pytest.mark.parametrize(
    ("dataset", "claims", "sizes"),
    [
        (None, [{}, {"cases": 5}, {"cases": 7}], [5, 5, 7]),
        (None, [{"dataset": "ADNI"}, {"dataset": "ADNI"}], [5, 5]),
        (None, [{"dataset": "ADNI"}, {}], [None, 5]),
        ("OASIS", [{"dataset": "ADNI"}], [None]),
        ("OASIS", [{"dataset": "ADNI", "cases": 7}, {}], [7, 5]),
    ],
)
def test_the_counts_describe_only_claims_about_the_same_cases(dataset, claims, sizes):
    stated = Claims(
        test_set=StatedSet(counts={"a": 2, "b": 3}, dataset=dataset),
        claim=[claim("f1", "0.9", **keys) for keys in claims],
    )
    test_sets = [stated.test_set_of(each) for each in stated.with_defaults()]
    assert [test_set.size for test_set in test_sets] == sizes
    assert all(test_set.names == ["a", "b"] for test_set in test_sets)
