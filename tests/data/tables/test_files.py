"""Tables as people save them."""

import gzip

import openpyxl
import pandas as pd
import pytest
from data_files import CLEAN_CSV, cohort_of, patients, saved

from xaudit import InputError
from xaudit.data.tables import files
from xaudit.data.tables.files import read_file

VARIANTS = {
    "semicolons": CLEAN_CSV.replace(",", ";").replace(".", ","),
    "tabs": CLEAN_CSV.replace(",", "\t"),
    "bom": CLEAN_CSV.encode("utf-8-sig"),
    "utf-16": CLEAN_CSV.encode("utf-16"),
    "windows-1252": CLEAN_CSV.encode("cp1252"),
    "cr": CLEAN_CSV.replace("\n", "\r"),
    "title": f"Export of March\n\n{CLEAN_CSV}",
    "empty rows": CLEAN_CSV.replace("\n", "\n\n,,,\n"),
    "padded": CLEAN_CSV.replace(",", " , ").replace("dx", "DX"),
    "decomposed accent": CLEAN_CSV.replace("Köln", "Ko\u0308ln", 1),
    "a delimiter after each row": CLEAN_CSV.replace("n\n", "n,\n"),
    "a space before a quote": CLEAN_CSV.replace(",Bonn", ', "Bonn"'),
    "full-width digits": CLEAN_CSV.replace("71.5", "７１．５"),
    "Arabic digits": CLEAN_CSV.replace("71.5", "٧١.٥"),
    "missing": CLEAN_CSV.replace(",,", ",N/A,"),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_file_as_people_save_it_reads_like_the_clean_one(tmp_path, name):
    clean = patients(saved(tmp_path, CLEAN_CSV))
    assert patients(saved(tmp_path, VARIANTS[name])).digest() == clean.digest()


def test_spreadsheet_and_parquet_read_like_csv(tmp_path):
    frame = pd.read_csv(saved(tmp_path, CLEAN_CSV), dtype={"id": str})
    frame.to_excel(tmp_path / "t.xlsx", index=False, startrow=2)
    frame.to_parquet(tmp_path / "t.parquet")
    assert len({patients(path).digest() for path in tmp_path.iterdir()}) == 1


def test_an_unnamed_index_column_does_not_hide_the_header(tmp_path):
    assert len(patients(saved(tmp_path, ",dx,id\n0,1,a\n1,0,b\n"))) == 2


def test_one_of_several_sheets_must_be_named(tmp_path):
    path = tmp_path / "t.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"a": [1]}).to_excel(book, sheet_name="first", index=False)
        pd.DataFrame({"b": [2]}).to_excel(book, sheet_name="second", index=False)
    assert read_file(path, "second").frame.to_dict("list") == {"b": [2]}
    with pytest.raises(InputError, match="2 filled sheets: 'first', 'second'"):
        read_file(path, None)
    with pytest.raises(InputError, match="Did you mean 'second'"):
        read_file(path, "secnod")


@pytest.mark.parametrize("name", ["t.csv", "t.parquet", "t.xlsx"])
def test_a_gzipped_file_reads_like_the_plain_one(tmp_path, name):
    frame = pd.read_csv(saved(tmp_path, CLEAN_CSV, "t.csv"), dtype={"id": str})
    frame.to_parquet(tmp_path / "t.parquet")
    frame.to_excel(tmp_path / "t.xlsx", index=False)
    packed = saved(tmp_path, gzip.compress((tmp_path / name).read_bytes()), f"{name}.GZ")
    assert patients(packed).digest() == patients(frame).digest()


def test_gzip_that_is_cut_short_or_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    packed = gzip.compress(CLEAN_CSV.encode() * 100)
    with pytest.raises(InputError, match="cannot be unpacked"):
        read_file(saved(tmp_path, packed[:-9], "t.csv.gz"))
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 1000)
    with pytest.raises(InputError, match="over the limit"):
        read_file(saved(tmp_path, packed, "t.csv.gz"))


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "sav", "dta", "sas7bdat", "xpt"])
def test_a_file_that_is_not_what_its_suffix_says_is_refused(tmp_path, suffix):
    with pytest.raises(InputError, match="cannot be read"):
        read_file(saved(tmp_path, CLEAN_CSV, f"t.{suffix}"))


@pytest.mark.filterwarnings("error")
def test_a_sheet_with_merged_cells_and_a_chart_is_read_without_a_word(tmp_path, capfd):
    book = openpyxl.Workbook()
    for row in [[], [None, "id", "dx"], [None, "a", 1], [None, None, 1], [None, "b", 0]]:
        book.active.append(row)
    book.active.merge_cells("B3:B4")
    book.create_chartsheet().add_chart(openpyxl.chart.BarChart())
    book.save(tmp_path / "t.xlsx")
    assert patients(tmp_path / "t.xlsx").subjects.tolist() == [0, 0, 1]
    assert capfd.readouterr() == ("", "")


def test_a_spreadsheets_numbers_have_no_decimal_mark(tmp_path):
    frame = pd.DataFrame({"dx": [0, 1, 0], "number": [987, 1.073, 2], "mixed": [1.073, "0,5", 2]})
    frame.to_excel(tmp_path / "t.xlsx", index=False)
    for decimal in (None, ","):
        table = cohort_of(table=tmp_path / "t.xlsx", label="dx", decimal=decimal).table
        assert sorted(table["number"]) == [1.073, 2, 987]
        assert sorted(table["mixed"]) == [0.5, 1.073, 2]
