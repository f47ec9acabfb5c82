"""On what caret itself printed, with caret_output/print.R."""

from pathlib import Path

import pytest

import xaudit
from xaudit import InputError

FOLDER = Path(__file__).parent / "caret_output"
TWO = (FOLDER / "two_classes.txt").read_text()
FIVE = (FOLDER / "five_classes.txt").read_text()


def judged(text, **test_set):
    return xaudit.claims(text, test_set=test_set).results.claims


def having(verdict, claims):
    return [(each.metric, each.stated) for each in claims if each.verdict == verdict]


@pytest.mark.parametrize(
    ("name", "counts", "figures"),
    [
        ("two_classes", [258, 86], 14),
        ("second_is_positive", [258, 86], 11),
        ("long_names", [258, 86], 11),
        ("kappa_near_zero", [2000, 2000], 11),
        ("five_classes", [523, 340, 121, 3, 0], 48),  # of 58, ten are NA or NaN
    ],
)
def test_every_figure_is_read_and_fits_the_matrix(name, counts, figures):
    result = xaudit.claims(FOLDER / f"{name}.txt")
    assert list(result.manifest.spec["test_set"]["counts"].values()) == counts
    assert [each.verdict for each in result.results.claims] == ["consistent"] * figures


def test_a_wrong_figure_is_the_only_one_accused():
    claims = judged(TWO.replace("0.5336", "0.5436"))
    assert having("impossible", claims) == [("kappa", "0.5436")]
    assert "The stated matrix gives 0.533597." in [each.reason for each in claims]

    (wrong,) = (c for c in judged(FIVE.replace("0.9046", "0.9146")) if c.verdict == "impossible")
    assert (wrong.metric, wrong.where) == ("balanced_accuracy", {"class": "Mild Demented"})


def test_the_figures_must_be_of_the_positive_class():
    claims = judged(TWO.replace("Class : abnormal", "Class : normal"))
    assert ("recall", "0.8953") in having("impossible", claims)


def test_predictive_values_at_an_assumed_prevalence_are_not_held_to_the_matrix():
    claims = judged((FOLDER / "own_prevalence.txt").read_text())
    assert having("impossible", claims) == []
    assert [value for _, value in having("not_checkable", claims)] == ["0.2110", "0.9818", "0.1000"]
    mistyped = judged(TWO.replace("Prevalence : 0.7500", "Prevalence : 0.7600"))
    assert having("impossible", mistyped) == [("prevalence", "0.7600")]


def test_without_its_matrix_a_summary_needs_the_number_of_cases():
    statistics = TWO[TWO.index("Accuracy :") :]
    assert {each.verdict for each in judged(statistics)} == {"not_checkable"}
    assert {each.verdict for each in judged(statistics, cases=344)} == {"consistent"}
    assert having("impossible", judged(statistics.replace("0.5336", "0.5436"), cases=344))


@pytest.mark.parametrize("mark", ["## ", "#> ", "    "])
def test_a_summary_as_documents_show_it(mark):
    lines = ["Table 3", "> confusionMatrix(predicted, actual)", *FIVE.splitlines()]
    assert judged("\r\n".join(mark + line for line in lines)) == judged(FIVE)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TWO + TWO, "more than one caret summary"),
        (TWO.replace("0.5336", "high"), "Kappa is 'high', which is no figure"),
        (FIVE.replace("0.9332", ""), "has 1 figures for 2 classes"),
        (FIVE.replace(" 300 ", " "), "does not have a row and a column for each of 5"),
    ],
    ids=["twice", "word", "figure lost", "cell lost"],
)
def test_a_damaged_summary_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        judged(text)
