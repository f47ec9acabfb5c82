from check_targets import model_of, run, why_not

from xaudit.evaluation.checks.feature_order import feature_order


def by_position(*features):
    return model_of(None, features, by_position=True)


def test_a_model_that_takes_a_bare_matrix_is_told_its_order():
    (flag,) = run(feature_order, by_position("age", "image", "x0"))
    assert (flag.kind, flag.severity) == ("features_by_position", "medium")
    assert "got them in this order: 'age', 'x0'. If" in flag.message


def test_a_model_that_names_its_inputs_is_sound():
    assert run(feature_order, model_of(None, ["age", "score"])) == []


def test_one_feature_has_no_order():
    assert "fewer than two" in why_not(feature_order, by_position("age", "image"))


def test_the_order_of_a_bare_array_is_its_owners():
    assert "bare array" in why_not(feature_order, by_position("x0", "x1"))
