import pytest
from data_files import saved

from xaudit import InputError
from xaudit.data.tables.files import read_file


def columns(folder, content, encoding=None):
    return read_file(saved(folder, content), encoding=encoding).frame.to_dict("list")


def rows_with_notes(notes):
    lines = [f"p{row},{notes.get(row, 'ok')},{row % 2}\n" for row in range(400)]
    return "id,note,dx\n" + "".join(lines)


@pytest.mark.parametrize("level", ["ε4", "Aβ+", "≥65", "мужской", "男", "Ã©", "µ", "👩‍🎨"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_is_read_as_it_is(tmp_path, level, encoding):
    text = "v,y\n" + f"{level},1\nother,0\n" * 200
    assert set(columns(tmp_path, text.encode(encoding))["v"]) == {level, "other"}


@pytest.mark.parametrize(
    ("level", "encoding"), [("мужской", "cp1251"), ("　男性", "shift_jis"), ("é", "utf-16-le")]
)
def test_any_other_encoding_can_be_named(tmp_path, level, encoding):
    content = f"v,y\n{level},1\n".encode(encoding)
    assert columns(tmp_path, content, encoding)["v"] == [level.strip()]


@pytest.mark.parametrize(
    ("content", "encoding", "message"),
    [
        ("v,y\n　男性,1\n".encode("shift_jis"), None, "Name its `encoding`"),
        ("v,y\na,1\n".encode("utf-16-le"), None, "name its `encoding`"),
        ("v,y\né,1\n".encode("cp1252"), "utf-8", "cannot be read as utf-8"),
        (b"v,y\na,1\n", "klingon", "unknown encoding"),
        (b"", None, "is empty"),
        (b"\xef\xbb\xbf\n", None, "is empty"),
        (b"\xef\xbb\xbfv,y\n\xe9,1\n", None, "Name its `encoding`"),
        (b",,\n,,\n,\n", None, "is empty"),
    ],
)
def test_what_is_not_text_in_its_encoding_is_refused(tmp_path, content, encoding, message):
    with pytest.raises(InputError, match=message):
        columns(tmp_path, content, encoding)


@pytest.mark.parametrize(
    "notes",
    [
        {98: '"tired'},
        {98: '"tired', 200: '"sleepy'},
        {98: '"tired', 200: '"a, b"'},
        {98: '"tired', 200: "5'10\""},
        {98: '"', 100: '"'},
        {98: '"tired', 99: "x" * 200_000},
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_quote_that_would_swallow_rows_is_refused_with_its_line(tmp_path, notes, end):
    with pytest.raises(InputError, match="line 100, opens a quote"):
        columns(tmp_path, rows_with_notes(notes).replace("\n", end))


def test_an_open_quote_in_the_last_column_is_refused(tmp_path):
    with pytest.raises(InputError, match="line 3, opens a quote"):
        columns(tmp_path, 'y,note\n1,ok\n0,"tired\n1,ok\n0,ok\n')


def test_notes_may_hold_line_breaks_and_quotes(tmp_path):
    notes = {0: '"one,\ntwo"', 1: "5'10\"", 2: '"said ""no"""'}
    read = columns(tmp_path, rows_with_notes(notes))["note"]
    assert read == ["one,\ntwo", "5'10\"", 'said "no"'] + ["ok"] * 397


@pytest.mark.parametrize(
    "text",
    [
        '"y" "site"\n1 "a, b"\n0 "c"\n',
        '"y" "site"\n"1" 1 "a, b"\n"2" 0 "c"\n',
        '"y"\t"site"\n"p1"\t1\t"a, b"\n"p2"\t0\t"c"\n',
        '"y","site"\n"1",1,"a, b"\n"2",0,"c"\n',
        "y\tsite\n1\t1\ta, b\n2\t0\tc\n",
        '  y    site\n  1  "a, b" \n  0       c\n',
    ],
)
def test_what_r_writes_is_read_with_or_without_row_names(tmp_path, text):
    read = columns(tmp_path, text)
    read.pop("Unnamed: 0", None)
    assert read == {"y": ["1", "0"], "site": ["a, b", "c"]}


@pytest.mark.parametrize(
    "text",
    ["id,y,risk\n1,1,0,53\n2,0,0,21\n", "id,v,note\n1,2,\n2,0,5,\n3,4,\n4,5,\n"],
)
def test_a_decimal_comma_between_commas_shifts_no_column(tmp_path, text):
    with pytest.raises(InputError, match="has 4 cells under a header with 3"):
        columns(tmp_path, text)
