"""PDF/A, through Typst. The document goes in as JSON, so no text is ever read as markup."""

import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

from xaudit.reports.document import Block, Document, Figure, Paragraph
from xaudit.reports.render import fonts
from xaudit.verdicts.summary import Statement
from xaudit.verdicts.wording import printable

_LONGEST_WORD = 24

Json = dict[str, object]


def render(document: Document) -> bytes:
    """The document as PDF/A-2b, the kind that archives accept."""
    import typst

    sources = dict(_figures(document))
    sources["document.json"] = json.dumps(_document(document), ensure_ascii=False)
    unusual = fonts.unusual_characters("".join(sources.values()))
    if installed := fonts.installed_fonts_for(unusual):
        # A font's licence may forbid embedding, or it may lack a letter with its accent.
        with suppress(typst.TypstError):
            return _compile(sources, set(installed.values()), undrawable=unusual - installed.keys())
    return _compile(sources, further_fonts=[], undrawable=unusual)


def _compile(
    sources: Mapping[str, str], further_fonts: Iterable[Path], undrawable: set[str]
) -> bytes:
    """Typst sees no other fonts than these, so it cannot fall back on one that draws boxes."""
    import typst

    template = files(__package__).joinpath("templates/report.typ")
    with tempfile.TemporaryDirectory() as root:
        folder = Path(root)
        (folder / "main.typ").write_bytes(template.read_bytes())
        for name, text in sources.items():
            (folder / name).write_text(fonts.spelt_out(text, undrawable), encoding="utf-8")
        for number, font in enumerate([*fonts.USUAL_FONTS, *sorted(further_fonts)]):
            shutil.copyfile(font, folder / f"font-{number}{font.suffix}")
        return typst.compile(
            str(folder / "main.typ"),
            root=root,
            font_paths=[root],
            ignore_system_fonts=True,
            pdf_standards=["a-2b"],
        )


def _figures(document: Document) -> Iterator[tuple[str, str]]:
    """The name and the SVG of each."""
    for _, blocks in document.numbered():
        for number, block in blocks:
            if isinstance(block, Figure):
                yield _figure_file(number), printable(block.svg.decode())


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
    words = printable(text).split(" ")
    return " ".join(_breakable(word) for word in words)


def _breakable(word: str) -> str:
    """A hash, or a long column name, may wrap anywhere. A figure with its interval may not."""
    if len(word) <= _LONGEST_WORD or "\N{NO-BREAK SPACE}" in word:
        return word
    return "\N{ZERO WIDTH SPACE}".join(word)
