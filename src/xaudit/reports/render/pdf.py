"""PDF/A, through Typst. The document goes in as JSON, so no text is ever read as markup."""

import json
import tempfile
from dataclasses import asdict
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import matplotlib as mpl
import typst
from matplotlib import font_manager

from xaudit.reports.document import Document, Figure
from xaudit.verdicts.wording import printable

_FONTS = Path(mpl.get_data_path(), "fonts", "ttf")
_LONGEST_WORD = 24


def _drawable(text: str) -> str:
    """A character that no font on this machine has is given by its code, and not as an empty box."""
    return "".join(
        each if each.isascii() or each.isspace() or _has_glyph(each) else f"[U+{ord(each):04X}]"
        for each in text
    )


@cache
def _has_glyph(character: str) -> bool:
    fonts = [
        str(_FONTS / "DejaVuSans.ttf"),
        *(each.fname for each in font_manager.fontManager.ttflist),
    ]
    return any(
        Path(file).exists() and font_manager.get_font(file).get_char_index(ord(character))
        for file in fonts
    )


def _breakable(text: str) -> str:
    """A hash, or a long column name, may wrap anywhere."""
    words = printable(text).split(" ")
    return " ".join(
        "\N{ZERO WIDTH SPACE}".join(w)
        if len(w) > _LONGEST_WORD and "\N{NO-BREAK SPACE}" not in w
        else w
        for w in words
    )


def render(document: Document) -> bytes:
    def spelled(value: Any) -> Any:
        if isinstance(value, dict):
            return {
                key: each if key in ("key", "links") else spelled(each)
                for key, each in value.items()
            }
        if isinstance(value, list | tuple):
            return list(map(spelled, value))
        return _breakable(_drawable(value)) if isinstance(value, str) else value

    with tempfile.TemporaryDirectory() as name:
        folder, sections = Path(name), []
        for section, blocks in document.numbered():
            sections.append(
                {
                    "key": section.key,
                    "title": section.title,
                    "blocks": (own := list[dict[str, Any]]()),
                }
            )
            for kind, number, block in blocks:
                own.append({"kind": kind, "number": number} | asdict(block) | {"svg": None})
                if isinstance(block, Figure):
                    (folder / f"{number}.svg").write_text(
                        _drawable(block.svg.decode()), encoding="utf-8"
                    )
        summary = document.summary
        verdicts = [
            [outcome, heading, list(map(asdict, said))]
            for outcome, heading, said in summary.sections()
        ]
        content = {
            "title": document.title,
            "subtitle": document.subtitle,
            "description": summary.description,
        }
        content = spelled(
            content | {"headline": summary.headline, "verdicts": verdicts, "sections": sections}
        )
        (folder / "document.json").write_text(json.dumps(content), encoding="utf-8")
        (folder / "main.typ").write_bytes(
            files(__package__).joinpath("templates/report.typ").read_bytes()
        )
        return typst.compile(
            str(folder / "main.typ"), root=name, font_paths=[str(_FONTS)], pdf_standards=["a-2b"]
        )
