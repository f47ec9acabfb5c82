"""Writes the parts of the docs that follow from declarations in the code. Run it with `make docs`."""

import inspect
import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from xaudit.discovery import declared_in
from xaudit.engine.registry import Registry
from xaudit.evaluation.check import Check
from xaudit.record.flags import flag_kinds
from xaudit.record.measures import variants
from xaudit.record.measures.catalogue import catalogue
from xaudit.record.measures.measure import Measure
from xaudit.record.record import Manifest, Results

DOCS = Path(__file__).parent


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (header, *rows)]
    lines.insert(1, "|---" * len(header) + "|")
    return "\n".join(lines)


def code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def flags_table() -> str:
    rows = [[code([kind.name]), kind.raised_when] for kind in flag_kinds().values()]
    return table(["Kind", "Raised when"], rows)


def measures_tables(measures: Iterable[Measure]) -> str:
    """One for each section of the report."""
    by_section: dict[str, list[Measure]] = {}
    for measure in measures:
        by_section.setdefault(measure.section or "further findings", []).append(measure)
    parts = []
    for section, members in by_section.items():
        rows = [
            [code([measure.name, *measure.aliases]), measure.better or "", measure.definition]
            for measure in members
            if measure.base is None
        ]
        parts += [f"### In {section}", table(["Measure", "Better", "Definition"], rows)]
    return "\n\n".join(parts)


def variants_table(measures: Sequence[Measure]) -> str:
    rows = []
    for variant in declared_in(variants.__name__, variants.Variant):
        stems = [
            measure.name.removesuffix(variant.suffix)
            for measure in measures
            if measure.definition == variant.definition
        ]
        rows.append([code([variant.suffix]), variant.definition, code(stems)])
    return table(["Ending", "Meaning", "Of"], rows)


def checks_table(checks: Iterable[Check]) -> str:
    rows = []
    for check in checks:
        summary = (inspect.getdoc(check.function) or "").partition("\n")[0]
        rows.append([code([check.name]), summary, code(check.flags)])
    return table(["Check", "What it looks at", "Flags"], rows)


def checks_page() -> str:
    """docs/checks.md, with each marked part filled in."""
    registry = Registry()
    measures = list((catalogue() | registry.measures).values())
    parts = {
        "checks": checks_table(registry.checks),
        "flags": flags_table(),
        "measures": measures_tables(measures),
        "variants": variants_table(measures),
    }
    page = (DOCS / "checks.md").read_text(encoding="utf-8")
    return re.sub(
        r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)",
        lambda match: f"{match[1]}\n{parts[match[2]]}\n\n{match[3]}",
        page,
        flags=re.DOTALL,
    )


def generated() -> dict[Path, str]:
    """Each file, with the content that it should have."""
    files = {DOCS / "checks.md": checks_page()}
    for model in (Results, Manifest):
        schema = json.dumps(model.model_json_schema(), indent=1, ensure_ascii=False)
        files[DOCS / "schema" / f"{model.__name__.lower()}.json"] = schema + "\n"
    return files


if __name__ == "__main__":
    for path, content in generated().items():
        path.write_text(content, encoding="utf-8")
