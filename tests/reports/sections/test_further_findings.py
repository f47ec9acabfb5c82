from report_helpers import finding, record, rows, tables

from xaudit.record.measures.discrimination import AUROC
from xaudit.reports.contents import compose


def test_what_a_later_section_shows_is_not_left_over_in_the_measures_own():
    findings = [finding(AUROC, 0.6, where={"fold": 1}), finding(AUROC, 0.7, where={"ward": "A"})]
    report = tables(compose(record(findings=findings, measures=[AUROC])))
    assert [rows(table) for table in report["robustness"]] == [[["AUROC", "1", "0.600"]]]
    assert [rows(table) for table in report["discrimination"]] == [[["AUROC", "A", "0.700"]]]
    assert "remainder" not in report
