import pytest
from report_helpers import document

from xaudit.reports.document import Figure, Table
from xaudit.reports.render.markdown import escaped, render


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a | *b*\n#c", r"a \| \*b\* \#c"),
        ("http://x www.y", r"http\://x www\.y"),
        ("1. First", r"1\. First"),
        ("- item", r"\- item"),
        ("===", r"\==="),
        ("0.5: -1 (a)", "0.5: -1 (a)"),
    ],
)
def test_markup_is_escaped_and_figures_are_not(text, expected):
    assert escaped(text) == expected


def test_a_whole_document():
    table = Table("Sizes.", header=["Name", "n"], rows=[["a", "1"]], numeric=1, notes=["A note."])
    assert render(document(table, Figure("A plot.", b""))).split("\n\n") == [
        "# Title",
        "Subtitle",
        "Headline.",
        "## 1 Section",
        "**Table 1.** Sizes.",
        "| Name | n |\n| --- | --: |\n| a | 1 |",
        "A note.",
        "**Figure 1** (in the HTML and PDF). A plot.\n",
    ]
