"""Tables as people save them."""

import pandas as pd
import pytest
from data_files import CLEAN_CSV, patients, saved

from xaudit import InputError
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
    "missing": CLEAN_CSV.replace(",,", ",N/A,"),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_file_as_people_save_it_reads_like_the_clean_one(tmp_path, name):
    clean = patients(saved(tmp_path, CLEAN_CSV))
    assert len(set(clean.subjects)) == 4  # 007 is not 7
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
    assert read_file(path, "second").to_dict("list") == {"b": ["2"]}
    with pytest.raises(InputError, match="2 filled sheets: 'first', 'second'"):
        read_file(path, None)
    with pytest.raises(InputError, match="Did you mean 'second'"):
        read_file(path, "secnod")
