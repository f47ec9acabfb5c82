from report_helpers import evidence

from xaudit.record.measures.discrimination import AUROC
from xaudit.record.measures.transfer import AUROC_DROP
from xaudit.reports.sections.methods import methods


def glossary(*measures):
    *_, table = methods(evidence(measures=list(measures)))
    return table.rows


def test_a_variant_is_covered_by_the_entry_of_its_base():
    assert glossary(AUROC_DROP, AUROC) == [["AUROC", AUROC.definition]]


def test_a_variant_without_its_base_has_its_own_entry():
    assert glossary(AUROC_DROP) == [["AUROC drop", "What is lost on another cohort."]]
