"""Small hand-made records and documents, for the tests of reports."""

from xaudit.record.finding import Finding
from xaudit.record.record import CohortInfo, Manifest, ModelInfo, Record, Results
from xaudit.reports.document import Document, Section, Table
from xaudit.reports.evidence import Evidence
from xaudit.verdicts.summary import Summary

HOSTILE = '=1+1 <b>*x*</b> [a](http://x) #panic("p") $y$ | \x1b[31m \u202e 年齢 \U000e0100'


def record(models=("m",), cohorts=("main",), **results):
    cohort = CohortInfo(
        cases=10,
        subjects=10,
        class_cases={"0": 6, "1": 4},
        unlabelled_rows=0,
        missing_cells=0,
        digest="d",
    )
    model = ModelInfo(kind="scores", description="scores", protocol="as given")
    manifest = Manifest(
        created="2030-01-01T00:00:00",
        seed=0,
        spec={"evaluation": {"resamples": 200, "threshold": None}},
        inputs={},
        versions={"xaudit": "1"},
        hardware={},
    )
    results = Results(
        classes=["0", "1"],
        models=dict.fromkeys(models, model),
        cohorts=dict.fromkeys(cohorts, cohort),
        **results,
    )
    return Record(results, manifest, tables={})


def evidence(**results):
    return Evidence(record(**results))


def finding(measure, value=0.5, **fields):
    """Of model "m", unless the fields say otherwise."""
    fields = {"model": "m", "cohort": "main"} | fields
    return Finding(metric=measure.name, value=value, **fields)


def document(*blocks):
    return Document(
        "Title",
        "Subtitle",
        Summary("Headline.", None, []),
        [Section("key", "Section", list(blocks))],
    )


def tables(report):
    """By the key of their section."""
    return {
        section.key: [block for block in section.blocks if isinstance(block, Table)]
        for section in report.sections
    }


def rows(table):
    """With plain spaces in place of those that keep a figure on one line."""
    return [[" ".join(cell.split()) for cell in row] for row in table.rows]
