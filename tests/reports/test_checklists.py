from typing import get_args

from xaudit.record.measures.catalogue import catalogue
from xaudit.reports.checklists import Need, checklists
from xaudit.reports.contents import SECTIONS

ITEMS = [item for checklist in checklists().values() for item in checklist]


def test_each_item_is_answered_by_a_declaration_or_by_a_section():
    assert [item for item in ITEMS if (item.declaration is None) == (item.section is None)] == []


def test_each_section_that_an_item_names_exists():
    assert {item.section for item in ITEMS if item.section} <= set(SECTIONS)


def test_each_measure_that_an_item_names_exists_in_that_section():
    for item in ITEMS:
        if item.measure:
            assert catalogue()[item.measure].section == item.section, item


def test_each_need_is_one_that_a_dossier_tests():
    assert {item.needs for item in ITEMS if item.needs} == set(get_args(Need))
