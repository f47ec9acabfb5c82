import io
import re
from base64 import b64decode

import pandas as pd
import pytest
from helpers import audit
from pypdf import PdfReader
from report_helpers import HOSTILE, record

from xaudit import InputError
from xaudit.fixtures import faults
from xaudit.fixtures.dementia import dementia_cohort
from xaudit.reports.formats import FORMATS, render
from xaudit.verdicts.wording import number


@pytest.fixture(scope="module")
def result():
    table = dementia_cohort(200)
    table[HOSTILE] = table.sex
    return audit({HOSTILE: faults.sound_model}, table, groups=[HOSTILE])


@pytest.fixture(scope="module")
def folder(result, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    declarations = {"intended_use": HOSTILE, "not_applicable": {"treatments": "none given"}}
    for format in FORMATS:
        result.report(folder / format, format, declarations)
    return folder


@pytest.fixture(scope="module")
def texts(folder):
    texts = {format: (folder / format).read_text() for format in FORMATS if format != "pdf"}
    texts["pdf"] = " ".join(page.extract_text() for page in PdfReader(folder / "pdf").pages)
    return texts


@pytest.mark.parametrize("format", ["html", "pdf", "md", "card"])
def test_every_format_gives_the_numbers_of_the_record(result, texts, format):
    text = re.sub(r"\s", "", texts[format])
    for finding in (
        result.finding("auroc"),
        result.finding("brier"),
        result.finding("faithfulness", explainer="shap"),
    ):
        assert f"{number(finding.value)}({number(finding.low)}to{number(finding.high)})" in text
    assert "complian" not in text.lower()


def test_users_text_stays_text(texts):
    assert "<b>*x*" not in texts["html"]
    assert '#panic("p")' in texts["pdf"]
    assert r"\<b\>\*x\*\</b\> \[a\](http\://x)" in texts["md"]
    figures = [b64decode(svg).decode() for svg in re.findall(r'base64,([^"]+)', texts["html"])]
    assert figures
    for text in (*texts.values(), *figures):
        assert "\x1b" not in text and "\u202e" not in text
    in_csv = "'" + re.sub("[\x1b\u202e]", "\N{REPLACEMENT CHARACTER}", HOSTILE)
    assert set(pd.read_csv(io.StringIO(texts["csv"])).model.dropna()) == {in_csv}


def test_the_pdf_is_pdf_a(folder):
    metadata = PdfReader(folder / "pdf").trailer["/Root"]["/Metadata"].get_data()
    assert b"pdfaid:part>2<" in metadata


@pytest.mark.parametrize(
    ("item", "status"),
    [
        ("23a", "computed"),
        ("3b", "declared"),
        ("8a", "missing"),
        ("23b", "missing"),
        ("6c", "not applicable"),
        ("12a", "not applicable"),
    ],
)
def test_evidence_maps_have_each_status(texts, item, status):
    (line,) = [line for line in texts["md"].splitlines() if line.startswith(f"| {item} |")]
    assert line.split(" | ")[2] == status


def test_a_mistyped_declaration_is_named(result, tmp_path):
    with pytest.raises(InputError, match="Did you mean 'intended_use'"):
        result.report(tmp_path / "r.md", declarations={"intended_uses": "x"})


def test_an_unknown_format_is_refused_with_the_choices():
    with pytest.raises(InputError, match=r"no format 'rtf'\. Choose html, pdf, md, card or csv"):
        render(record(), "rtf", {})
