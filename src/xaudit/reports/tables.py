"""Findings laid out as tables. Without findings, there is no table."""

from collections.abc import Iterator, Mapping, Sequence

from xaudit.record.finding import Finding
from xaudit.reports.document import EMPTY_CELL, Table
from xaudit.reports.evidence import Evidence
from xaudit.verdicts.wording import figure, number, p_value

MAX_ROWS = 120
_NO_BREAK = "\N{NO-BREAK SPACE}"
# For the keys of `where` that do not explain themselves.
_HEADINGS = {
    "k": "Removed",
    "noise": "Noise (SD)",
    "image_noise": "Noise (SD)",
    "missing": "Share missing",
}


def listed(evidence: Evidence, caption: str, findings: Sequence[Finding]) -> Iterator[Table]:
    """A row for each finding, with whichever of control and p any of them has."""
    if not findings:
        return
    shown = findings[:MAX_ROWS]
    footnotes = Footnotes()
    stubs = [
        {"Measure": evidence.label(finding.metric)} | _stub(evidence, finding) for finding in shown
    ]
    columns = {
        "Estimate (95% interval)": [_estimate(finding, footnotes, _NO_BREAK) for finding in shown],
        "Control": [number(finding.control) for finding in shown],
        "p": [p_value(finding.p) for finding in shown],
        "Holm p": [p_value(finding.p_adjusted) for finding in shown],
        "Cases (subjects)": [_size(finding) for finding in shown],
    }
    notes = _notes(footnotes, findings, rows_omitted=len(findings) - len(shown))
    yield _table(caption, stubs, columns, notes)


def crossed(
    evidence: Evidence, caption: str, findings: Sequence[Finding], *, across: str | None = None
) -> Iterator[Table]:
    """A column for each measure or, of one measure, for each value of the key `across`."""
    if not findings:
        return
    headings = []
    rows: dict[tuple[tuple[str, str], ...], dict[str, Finding]] = {}
    for finding in findings:
        stub = _stub(evidence, finding)
        if across is None:
            heading = evidence.label(finding.metric)
        else:
            heading = f"{_heading(across)} {stub.pop(_heading(across))}"
        headings.append(heading)
        row = rows.setdefault(tuple(stub.items()), {})
        row[heading] = finding

    stubs = [dict(stub) for stub in rows][:MAX_ROWS]
    for stub in stubs:
        stub.pop("Group", None)  # the caption names it
    shown = list(rows.values())[:MAX_ROWS]
    footnotes = Footnotes()
    columns = {
        heading: [_estimate(row.get(heading), footnotes, "\n") for row in shown]
        for heading in dict.fromkeys(headings)
    }
    columns |= _column_of_sizes(shown)
    notes = _notes(footnotes, findings, rows_omitted=len(rows) - len(shown))
    yield _table(caption, stubs, columns, notes)


def without_empty(columns: Mapping[str, list[str]]) -> dict[str, list[str]]:
    """The columns, by heading, that have something to say."""
    return {heading: cells for heading, cells in columns.items() if set(cells) != {EMPTY_CELL}}


class Footnotes:
    """Numbers remarks as they come. Equal remarks share a mark."""

    def __init__(self) -> None:
        self.marks: dict[str, str] = {}

    def mark(self, remark: str) -> str:
        return self.marks.setdefault(remark, f"[{len(self.marks) + 1}]")


def sentence(remark: str) -> str:
    """A reason or note, which the record holds as a clause, with a capital and a full stop."""
    return f"{remark[:1].upper()}{remark[1:]}."


def _heading(key: str) -> str:
    return _HEADINGS.get(key, key.capitalize())


def _stub(evidence: Evidence, finding: Finding) -> dict[str, str]:
    """By heading, the leading cells of a row, which say what its figures are about."""
    results = evidence.record.results
    stub = {}
    if len(results.models) > 1:
        stub["Model"] = finding.model or "all"
    if len(results.cohorts) > 1:
        stub["Cohort"] = finding.cohort or "all"
    for key, value in finding.where.items():
        stub[_heading(key)] = str(value)
    return stub


def _estimate(finding: Finding | None, footnotes: Footnotes, before_interval: str) -> str:
    if finding is None:
        return EMPTY_CELL
    if finding.status == "ok":
        text = figure(finding).replace(" (", f"{before_interval}(")
    else:
        text = finding.status.replace("_", " ")
    text = text.replace(" ", _NO_BREAK)
    remark = finding.reason or finding.note
    if remark:
        text += f" {footnotes.mark(remark)}"
    return text


def _size(finding: Finding) -> str:
    if finding.cases is None:
        return EMPTY_CELL
    if finding.subjects in (None, finding.cases):
        return f"{finding.cases:,}"
    return f"{finding.cases:,} ({finding.subjects:,})"


def _column_of_sizes(rows: Sequence[Mapping[str, Finding]]) -> dict[str, list[str]]:
    """The findings of one row can rest on different cases, as sensitivity and AUROC do."""
    heading = "Cases (subjects)"
    cells = []
    for row in rows:
        if len({finding.cases for finding in row.values()}) > 1:
            heading = "Cases, at most"
        largest = max(row.values(), key=lambda finding: finding.cases or 0)
        cells.append(_size(largest))
    return {heading: cells}


def _notes(footnotes: Footnotes, findings: Sequence[Finding], rows_omitted: int) -> list[str]:
    notes = [f"{mark} {sentence(remark)}" for remark, mark in footnotes.marks.items()]
    methods = dict.fromkeys(finding.method for finding in findings if finding.method)
    if methods:
        notes.append(f"Methods: {'; '.join(methods)}.")
    if rows_omitted:
        notes.append(f"{rows_omitted:,} more rows are in results.json.")
    return notes


def _table(
    caption: str, stubs: list[dict[str, str]], columns: dict[str, list[str]], notes: list[str]
) -> Table:
    stub_headings = list(dict.fromkeys(heading for stub in stubs for heading in stub))
    columns = without_empty(columns)
    rows = []
    above: list[str] = []
    for position, stub in enumerate(stubs):
        leading = [stub.get(heading, EMPTY_CELL) for heading in stub_headings]
        figures = [cells[position] for cells in columns.values()]
        rows.append(_blank_repeats(leading, above) + figures)
        above = leading
    header = [*stub_headings, *columns]
    return Table(caption, header=header, rows=rows, numeric=len(columns), notes=notes)


def _blank_repeats(cells: list[str], above: list[str]) -> list[str]:
    """Leading cells that repeat those above are left blank, so that groups stand out."""
    repeats = 0
    for cell, cell_above in zip(cells, above, strict=False):
        if cell != cell_above:
            break
        repeats += 1
    return [""] * repeats + cells[repeats:]
