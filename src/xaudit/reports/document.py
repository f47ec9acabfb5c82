"""What a report says, apart from any format. All text in it is plain text."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, field
from typing import ClassVar

from xaudit.verdicts.summary import Summary

EMPTY_CELL = "–"


@dataclass(frozen=True)
class Paragraph:
    kind: ClassVar[str] = "paragraph"

    text: str


@dataclass(frozen=True)
class Table:
    kind: ClassVar[str] = "table"

    caption: str
    _: KW_ONLY
    header: list[str]
    rows: list[list[str]]
    numeric: int = 0  # how many of the last columns hold figures
    notes: list[str] = field(default_factory=list)
    # By row, the key of the section that its last cell names.
    links: dict[int, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Figure:
    kind: ClassVar[str] = "figure"

    caption: str
    svg: bytes


Block = Paragraph | Table | Figure


@dataclass(frozen=True)
class Section:
    key: str  # what links, measures and checklists call it
    title: str
    blocks: list[Block]


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    summary: Summary
    sections: list[Section]

    def numbered(self) -> Iterator[tuple[Section, list[tuple[int, Block]]]]:
        """Each section with its blocks. Each kind of block is numbered through the document."""
        counts: Counter[str] = Counter()
        for section in self.sections:
            blocks = []
            for block in section.blocks:
                counts[block.kind] += 1
                blocks.append((counts[block.kind], block))
            yield section, blocks
