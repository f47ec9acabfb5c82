"""A measure that a user declares finds its place in the report."""

from typing import get_args

import numpy as np
import pytest
from helpers import audit, risks
from report_helpers import rows, tables

import xaudit
from xaudit.fixtures import faults
from xaudit.fixtures.dementia import dementia_cohort
from xaudit.record.measures.measure import ReportSection
from xaudit.reports.contents import SECTIONS, compose
from xaudit.reports.model_card import model_card

UNDECIDED = xaudit.Measure(
    "undecided", label="Undecided cases", definition="Risks near a half.", section="calibration"
)
STRAY = xaudit.Measure("stray", label="Stray figure", definition="It declares no section.")
FIRST = xaudit.Measure(
    "first", label="First of its section", definition="Alone there.", section="explanations"
)
SPREAD = xaudit.Measure(
    "spread",
    label="Spread of a case",
    definition="Its range.",
    section="explanations",
    broken_down=True,
)
PEAK = xaudit.Measure(
    "peak",
    label="Peak",
    definition="The largest attribution.",
    section="agreement",
    broken_down=True,
)


@xaudit.check(measures=[UNDECIDED, STRAY, FIRST])
def declared(sample, settings, seed):
    yield xaudit.Finding(metric="undecided", value=0.25, low=0.2, high=0.3)
    yield xaudit.Finding(metric="stray", value=2)
    yield xaudit.Finding(metric="first", value=3)


def bare(sample, settings, seed):
    yield xaudit.Finding(metric="bare_gap", value=4)
    yield xaudit.Finding(metric="auc", value=5)  # an alias of AUROC, which this is not


@xaudit.check(of=xaudit.Explained, measures=[SPREAD, PEAK])
def planted_scores(explained, settings, seed):
    """Each case scores about 1 under SHAP, and about 3 under the other explainer."""
    level = 1 if explained.explainer.name == "shap" else 3
    values = level * (1 + np.linspace(-1e-5, 1e-5, len(explained)))
    for measure in (SPREAD, PEAK):
        scores = explained.scores(measure, values)
        yield scores
        yield scores.finding()


def score(checks):
    return xaudit.score(risks(200), "risk", label="y", resamples=200, checks=checks)


def both_ways(result, folder):
    """The report's tables, which must be the same after the run is saved and loaded."""
    result.save(folder / "run")
    fresh = tables(compose(result))
    loaded = tables(compose(xaudit.load(folder / "run")))
    assert loaded == fresh
    return loaded


@pytest.fixture(scope="module")
def scored():
    return score([declared, bare])


@pytest.fixture(scope="module")
def of_scores(scored, tmp_path_factory):
    return both_ways(scored, tmp_path_factory.mktemp("scores"))


@pytest.fixture(scope="module")
def of_explanations(tmp_path_factory):
    result = audit(
        faults.sound_model,
        dementia_cohort(100),
        groups=["sex"],
        explainers=["shap", faults.sound_explainer],
        explanations={"background_rows": 2, "checks": [planted_scores]},
    )
    return both_ways(result, tmp_path_factory.mktemp("explanations"))


def captioned(section_tables, caption):
    (table,) = [table for table in section_tables if table.caption.startswith(caption)]
    return table


def test_each_section_that_a_measure_can_declare_exists():
    assert set(get_args(ReportSection)) <= set(SECTIONS)


def test_a_new_measure_ends_the_section_that_it_declares(of_scores):
    last = of_scores["calibration"][-1]
    assert last.caption == "Undecided cases."
    assert rows(last) == [["Undecided cases", "0.250 (0.200 to 0.300)"]]


def test_a_new_measure_brings_a_section_that_would_be_empty(of_scores):
    (only,) = of_scores["explanations"]
    assert rows(only) == [["First of its section", "3.000"]]


def test_only_findings_without_a_section_are_further_findings(of_scores):
    (further,) = of_scores["remainder"]
    assert rows(further) == [["Stray figure", "2.000"], ["bare_gap", "4.000"], ["auc", "5.000"]]


def test_the_glossary_defines_what_was_declared(of_scores):
    definitions = dict(captioned(of_scores["methods"], "Definitions").rows)
    assert definitions["Undecided cases"] == "Risks near a half."
    assert definitions["Stray figure"] == "It declares no section."
    assert "bare_gap" not in definitions


def test_methods_lists_the_users_checks_among_those_that_ran(of_scores):
    outcome, names, _ = captioned(of_scores["methods"], "Which checks ran").rows[0]
    assert outcome == "Ran"
    assert {"declared", "bare"} <= set(names.split(", "))


def test_the_model_card_has_the_same_tables_whichever_checks_are_added(scored):
    assert tables(model_card(scored, {})) == tables(model_card(score([]), {}))


def test_a_new_score_of_explanations_ends_its_section(of_explanations):
    last = of_explanations["explanations"][-1]
    assert last.caption == "Spread of a case."
    assert [row[:3] for row in rows(last)] == [
        ["Spread of a case", "shap", "1.000 (1.000 to 1.000)"],
        ["", "sound_explainer", "3.000 (3.000 to 3.000)"],
    ]
    assert "remainder" not in of_explanations
    assert ["Spread of a case", "Its range."] in captioned(
        of_explanations["methods"], "Definitions"
    ).rows


def test_a_broken_down_score_joins_the_tables_by_group_and_between_explainers(of_explanations):
    by_sex = captioned(of_explanations["explanations"], "Explanations by sex")
    column = by_sex.header.index("Spread of a case")
    assert [row[column][:5] for row in rows(by_sex)] == ["1.000", "1.000", "3.000", "3.000"]

    differences = captioned(of_explanations["explanations"], "Each explainer minus the other")
    assert rows(differences)[-1][:4] == [
        "Spread of a case difference",
        "shap",
        "sound_explainer",
        "−2.000 (−2.000 to −2.000)",
    ]


def test_a_broken_down_score_of_another_section_stays_there(of_explanations):
    peaks, differences = of_explanations["agreement"][-2:]
    assert peaks.caption == "Peak."
    assert len(peaks.rows) == 2 + 2 * 2  # each explainer, and each explainer in each sex
    assert differences.caption == "Peak difference."
    assert "Peak" not in captioned(of_explanations["explanations"], "Explanations by sex").header
