import pytest

from xaudit.discovery import declared_in
from xaudit.engine.registry import Registry
from xaudit.record.measures.catalogue import catalogue, usual_name
from xaudit.record.measures.measure import Measure


def test_it_holds_each_measure_that_its_folder_declares():
    assert set(catalogue().values()) == set(declared_in("xaudit.record.measures", Measure))


def test_some_check_emits_each_of_them():
    assert catalogue().items() <= Registry().measures.items()


@pytest.mark.parametrize(
    ("spelling", "name"),
    [(" ROC AUC", "auroc"), ("F1-score", "f1"), ("Sensitivity", "recall"), ("My own", "my_own")],
)
def test_other_spellings_lead_to_the_usual_name(spelling, name):
    assert usual_name(spelling) == name


@pytest.mark.parametrize("wrong", [{"section": "calibraton"}, {"better": "up"}, {"version": 0}])
def test_a_mistyped_declaration_is_refused(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        Measure("mine", label="Mine", definition="", **wrong)
