from pathlib import Path

from data_files import saved, table_of

from xaudit.data.spec import Source
from xaudit.data.tables.paths import paths_or_arrays
from xaudit.data.tables.table import Table


def test_a_pattern_is_filled_in_from_each_row():
    table = table_of(id=["a", "b"], visit=[1.0, 2.0])
    paths = paths_or_arrays(table, "scans\\{id}{VISIT}_t1.png")
    assert paths.tolist() == [Path("scans/a1_t1.png"), Path("scans/b2_t1.png")]


def test_a_path_starts_at_the_spec_or_else_at_the_table(tmp_path):
    for name in ("both.png", "export/both.png", "export/beside.png"):
        saved(tmp_path, "", name)
    saved(tmp_path, "file,y\nboth.png,0\nbeside.png,1\nnowhere.png,1\n", "export/t.csv")
    paths = paths_or_arrays(Table(Source(table="export/t.csv"), tmp_path), "file")
    expected = ["both.png", "export/beside.png", "nowhere.png"]
    assert paths.tolist() == [tmp_path / name for name in expected]
