from report_helpers import evidence, finding, rows

from xaudit.record.measures.discrimination import AUROC, RECALL
from xaudit.record.measures.subgroups import SUBGROUP_PROFILE
from xaudit.reports.tables import MAX_ROWS, crossed, listed

MEASURES = [AUROC, RECALL]


def test_without_findings_there_is_no_table():
    assert list(listed(evidence(), "Caption.", [])) == []
    assert list(crossed(evidence(), "Caption.", [])) == []


def test_a_list_has_only_the_columns_that_say_something():
    findings = [
        finding(AUROC, 0.8, low=0.7, high=0.9, control=0.5, cases=1200, subjects=600, method="a"),
        finding(AUROC, 0.6, model="n", cases=10, subjects=10, method="a"),
    ]
    (table,) = listed(evidence(models=["m", "n"], measures=MEASURES), "Caption.", findings)
    assert table.header == [
        "Measure",
        "Model",
        "Estimate (95% interval)",
        "Control",
        "Cases (subjects)",
    ]
    assert rows(table) == [
        ["AUROC", "m", "0.800 (0.700 to 0.900)", "0.500", "1,200 (600)"],
        ["", "n", "0.600", "–", "10"],
    ]
    assert table.numeric == 3
    assert table.notes == ["Methods: a."]


def test_a_finding_without_a_figure_gives_its_reason_and_equal_reasons_share_a_note():
    findings = [
        finding(AUROC, None, status="not_run", reason="too few"),
        finding(RECALL, None, status="undefined", reason="too few"),
        finding(RECALL, 0.5, note="rounded", where={"class": "1"}),
    ]
    (table,) = listed(evidence(measures=MEASURES), "Caption.", findings)
    assert [row[-1] for row in rows(table)] == ["not run [1]", "undefined [1]", "0.500 [2]"]
    assert table.notes == ["[1] Too few.", "[2] Rounded."]


def test_rows_that_are_cut_off_are_counted():
    findings = [finding(AUROC, where={"fold": fold}) for fold in range(MAX_ROWS + 2)]
    for layout in (listed, crossed):
        (table,) = layout(evidence(), "Caption.", findings)
        assert len(table.rows) == MAX_ROWS
        assert table.notes == ["2 more rows are in results.json."]


def test_a_crossed_table_has_a_column_for_each_measure():
    women = {"group": "sex", "level": "f"}
    men = {"group": "sex", "level": "m"}
    findings = [
        finding(AUROC, 0.8, where=women, cases=50),
        finding(AUROC, 0.7, where=men, cases=40),
        finding(RECALL, 0.6, where=women, cases=20),
    ]
    (table,) = crossed(evidence(measures=MEASURES), "Caption.", findings)
    assert table.header == ["Level", "AUROC", "Sensitivity", "Cases, at most"]
    assert rows(table) == [["f", "0.800", "0.600", "50"], ["m", "0.700", "–", "40"]]


def test_a_crossed_table_can_have_a_column_for_each_value_of_a_key():
    findings = [
        finding(SUBGROUP_PROFILE, subgroup, where={"subgroup": subgroup, "feature": "age"})
        for subgroup in (1, 2)
    ]
    (table,) = crossed(evidence(), "Caption.", findings, across="subgroup")
    assert table.header == ["Feature", "Subgroup 1", "Subgroup 2"]
    assert rows(table) == [["age", "1.000", "2.000"]]
