"""One table, saved in many ways. Each reads as the clean one does, or is refused for its cause."""

import re

import pandas as pd
import pytest
from data_files import cohort_of, saved

from xaudit import InputError

CLEAN = """\
id,dx,risk,volume,site,smoker,visit
P1,1,0.75,1204,Köln,True,2020-01-31
P1,0,-0.5,987,Köln,False,2019-02-03
P2,1,0.125,1530,Bonn,False,2021-11-12
P2,0,0.25,1100,Bonn,True,2021-12-11
"""
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


def with_dates(layout):
    return re.sub(r"(\d{4})-(\d\d)-(\d\d)", layout, CLEAN)


def with_thousands(text, separator):
    return re.sub(r"\b(1)(\d{3})\b", rf"\1{separator}\2", text)


SAME = {
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2).rstrip(),
    "a line of spaces": CLEAN.replace("\n", "\n  \n", 2),
    "sep line": "sep=;\n" + SEMICOLONS,
    "export details": "Study,Memory clinic\nExported,2024-01-31\n\n" + CLEAN,
    "group names above": "Person,,Measures,,,,\n" + CLEAN,
    "all quoted": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " "),
    "exponent": CLEAN.replace("0.125", "1.25E-01"),
    "whole numbers with a point": CLEAN.replace(",1,", ",1.0,", 1).replace("987", "987.0"),
    "minus sign": CLEAN.replace("-0.5", "−0.5"),
    "letter case": CLEAN.replace("True", "TRUE").replace("Bonn", "bonn", 1).replace("P1", "p1", 1),
    "thousands points": with_thousands(SEMICOLONS, "."),
    "thousands spaces": with_thousands(SEMICOLONS, "\xa0"),
    "thousands commas": re.sub(r"\b1(\d{3})\b", r'"1,\1"', CLEAN),
    "day first": with_dates(r"\3/\2/\1"),
    "month first": with_dates(r"\2/\3/\1"),
    "bare digits": with_dates(r"\3\2\1"),
    "a total without a label": CLEAN + "Total,,0.625,4821,,True,\n",
}
REFUSED = {
    "ends in a row 'Total'": CLEAN + "Total,2,0.625,4821,,,\n",
    "line 7, has 1 cells": f"```csv\n{CLEAN}```\n",
    r"'\(0.5\)' is not a number": CLEAN.replace("-0.5", "(0.5)"),
    "'0.5-' is not a number": CLEAN.replace("-0.5", "0.5-"),
    "NUL": CLEAN.replace("Bonn", "Bonn\0"),
    "no rows under a header": CLEAN.splitlines()[0],
}


def read(path):
    cohort = cohort_of(table=path, label="dx", subject="id", visit="visit")
    return cohort.digest(), cohort.visits.tolist()


@pytest.mark.parametrize("name", SAME)
def test_a_variant_reads_like_the_clean_table(tmp_path, name):
    assert SAME[name] != CLEAN
    assert read(saved(tmp_path, SAME[name])) == read(saved(tmp_path, CLEAN))


@pytest.mark.parametrize("message", REFUSED)
def test_a_faulty_variant_is_refused_for_its_cause(tmp_path, message):
    with pytest.raises(InputError, match=message):
        read(saved(tmp_path, REFUSED[message]))


def test_a_sheet_of_notes_does_not_hide_the_table(tmp_path):
    table = pd.read_csv(saved(tmp_path, CLEAN))
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"column": table.columns}).to_excel(book, sheet_name="Read me", index=False)
        table.to_excel(book, sheet_name="Data", index=False)
    assert read(tmp_path / "t.xlsx") == read(saved(tmp_path, CLEAN))


def test_thousands_in_a_spreadsheets_text_are_asked_about(tmp_path):
    table = pd.read_csv(saved(tmp_path, CLEAN)).assign(volume=["1.204", 987, "1.530", "1.100"])
    table.to_excel(tmp_path / "t.xlsx", index=False)
    with pytest.raises(InputError, match="set `decimal`"):
        read(tmp_path / "t.xlsx")
