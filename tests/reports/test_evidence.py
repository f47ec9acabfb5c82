from dataclasses import replace

from report_helpers import evidence, finding

from xaudit.record.measures.calibration import BRIER
from xaudit.record.measures.discrimination import AUROC


def test_what_was_neither_taken_nor_left_out_remains():
    overall = finding(AUROC)
    by_class = finding(AUROC, where={"class": "1"})
    by_fold = finding(AUROC, where={"fold": 1})
    known = evidence(findings=[overall, by_class, by_fold])
    assert known.take(AUROC) == [overall]
    known.leave_out(AUROC, class_=...)
    assert known.untaken() == [by_fold]


def test_a_label_is_that_of_the_record_and_not_of_the_catalogue():
    known = evidence(measures=[replace(AUROC, label="C-statistic")])
    assert known.label("auroc") == "C-statistic"
    assert known.label("brier") == "brier"


def test_measures_that_share_a_label_are_told_apart():
    known = evidence(measures=[AUROC, replace(AUROC, name="mine", aliases=())])
    assert known.label("auroc") == "AUROC (auroc)"
    assert known.label("mine") == "AUROC (mine)"


def test_measures_come_in_the_order_of_the_catalogue_and_then_of_the_record():
    known = evidence(measures=[replace(BRIER, name="mine"), BRIER, AUROC])
    assert list(known.measures) == ["auroc", "brier", "mine"]
