import io

import pytest
from matplotlib import font_manager
from pypdf import PdfReader
from report_helpers import document

from xaudit.reports.document import Paragraph
from xaudit.reports.plots.panels import panels
from xaudit.reports.render import fonts, pdf


def first_page(*blocks):
    return PdfReader(io.BytesIO(pdf.render(document(*blocks)))).pages[0]


def font_names(page):
    return " ".join(font["/BaseFont"] for font in page["/Resources"]["/Font"].values())


def test_without_a_font_for_them_names_are_told_apart_by_their_codes(monkeypatch):
    # Matplotlib's own include one of last resort, as those of macOS do.
    own = [str(file) for file in fonts.USUAL_FONTS[0].parent.glob("*.ttf")]
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: own)
    figures = panels("Caption", {"年": None}, lambda axes, content: None)
    page = first_page(Paragraph("男 and 女, ε4 and Жен"), *figures)
    assert "[U+7537] and [U+5973], ε4 and Жен" in page.extract_text()
    assert "[U+5E74]" in page.extract_text()
    assert "LastResort" not in font_names(page)


def test_with_such_a_font_they_are_drawn():
    if not fonts.installed_fonts_for("男"):
        pytest.skip("No font for Chinese is installed")
    page = first_page(Paragraph("男女"))
    assert "男女" in page.extract_text() and "LastResort" not in font_names(page)


def test_a_font_that_fails_gives_way_to_the_codes(monkeypatch):
    monkeypatch.setattr(fonts, "installed_fonts_for", lambda _: {"男": fonts.USUAL_FONTS[0]})
    assert "[U+7537]" in first_page(Paragraph("男")).extract_text()


def test_a_name_cannot_turn_the_verdict_round():
    assert (
        "fails on calibration"
        in first_page(Paragraph("a\u202e fails on calibration")).extract_text()
    )
