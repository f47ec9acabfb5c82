"""PDF/A, through Typst. The document goes in as JSON, so no text is ever read as markup."""

import json
import tempfile
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from pathlib import Path

import matplotlib
from matplotlib import font_manager

from xaudit.reports.document import Block, Document, Figure, Paragraph
from xaudit.verdicts.summary import Statement
from xaudit.verdicts.wording import printable

# Matplotlib's own fonts are on every machine that has xaudit.
_FONTS = Path(matplotlib.get_data_path(), "fonts", "ttf")
_LONGEST_WORD = 24

Json = dict[str, object]


def render(document: Document) -> bytes:
    """The document as PDF/A-2b, the kind that archives accept."""
    import typst

    template = files(__package__).joinpath("templates/report.typ")
    with tempfile.TemporaryDirectory() as root:
        folder = Path(root)
        (folder / "main.typ").write_bytes(template.read_bytes())
        (folder / "document.json").write_text(json.dumps(_document(document)), encoding="utf-8")
        _write_figures(document, folder)
        return typst.compile(
            str(folder / "main.typ"), root=root, font_paths=[str(_FONTS)], pdf_standards=["a-2b"]
        )


def _write_figures(document: Document, folder: Path) -> None:
    for _, blocks in document.numbered():
        for number, block in blocks:
            if isinstance(block, Figure):
                svg = _drawable(block.svg.decode())
                (folder / _figure_file(number)).write_text(svg, encoding="utf-8")


def _figure_file(number: int) -> str:
    return f"{number}.svg"


def _document(document: Document) -> Json:
    summary = document.summary
    verdicts = [
        [outcome, heading, [_statement(statement) for statement in statements]]
        for outcome, heading, statements in summary.sections()
    ]
    sections = [
        {
            "key": section.key,
            "title": _text(section.title),
            "blocks": [_block(block, number) for number, block in blocks],
        }
        for section, blocks in document.numbered()
    ]
    return {
        "title": _text(document.title),
        "subtitle": _text(document.subtitle),
        "description": None if summary.description is None else _text(summary.description),
        "headline": _text(summary.headline),
        "verdicts": verdicts,
        "sections": sections,
    }


def _statement(statement: Statement) -> Json:
    return {
        "about": _text(statement.about),
        "topic": _text(statement.topic),
        "text": _text(statement.text),
    }


def _block(block: Block, number: int) -> Json:
    if isinstance(block, Paragraph):
        return {"kind": block.kind, "text": _text(block.text)}
    captioned: Json = {"kind": block.kind, "number": number, "caption": _text(block.caption)}
    if isinstance(block, Figure):
        return captioned | {"file": _figure_file(number)}
    return captioned | {
        "header": _texts(block.header),
        "rows": [_texts(row) for row in block.rows],
        "numeric": block.numeric,
        "notes": _texts(block.notes),
        "links": block.links,
    }


def _texts(texts: Iterable[str]) -> list[str]:
    return [_text(text) for text in texts]


def _text(text: str) -> str:
    """Text that Typst can draw and wrap."""
    words = printable(_drawable(text)).split(" ")
    return " ".join(_breakable(word) for word in words)


def _breakable(word: str) -> str:
    """A hash, or a long column name, may wrap anywhere. A figure with its interval may not."""
    if len(word) <= _LONGEST_WORD or "\N{NO-BREAK SPACE}" in word:
        return word
    return "\N{ZERO WIDTH SPACE}".join(word)


def _drawable(text: str) -> str:
    """A character that no font on this machine has is given by its code, and not as an empty box."""
    return "".join(_character_or_code(character) for character in text)


@cache
def _character_or_code(character: str) -> str:
    if character.isascii() or character.isspace():
        return character
    fonts = [_FONTS / "DejaVuSans.ttf"]
    fonts += [Path(font.fname) for font in font_manager.fontManager.ttflist]
    for font in fonts:
        if font.exists() and font_manager.get_font(str(font)).get_char_index(ord(character)):
            return character
    return f"[U+{ord(character):04X}]"
