"""Who is in the cohort."""

from collections.abc import Iterator, Sequence

from xaudit.record.finding import Finding
from xaudit.record.measures.cohort import CONFIDENCE, FEATURE_MEAN, FEATURE_SHARE, LIFT, SUPPORT
from xaudit.reports.document import EMPTY_CELL, Block, Table
from xaudit.reports.evidence import Evidence, grouped, largest_first
from xaudit.reports.plots.matrices import draw_correlations
from xaudit.reports.plots.panels import panels
from xaudit.reports.tables import crossed
from xaudit.verdicts.wording import figure

_CLASSES_PER_TABLE = 4
_RULES_SHOWN = 15
_NOTE = "At most the first 40 features. Levels and classes with few subjects are not described."


def cohort(evidence: Evidence) -> Iterator[Block]:
    features = evidence.take(FEATURE_MEAN, feature=..., class_=...)
    features += evidence.take(FEATURE_SHARE, feature=..., level=..., class_=...)
    for name, findings in grouped(features, lambda finding: str(finding.cohort)).items():
        yield from _features_by_class(name, findings, evidence.record.results.classes)
    yield from panels(
        "Pearson correlations, from −1 (blue) to 1 (red).",
        {f"Cohort {curve.cohort}": curve for curve in evidence.record.curves("correlation")},
        draw_correlations,
        across=1,
        height=4.2,
    )
    yield from _strongest_rules(evidence)


def _features_by_class(
    cohort_name: str, findings: Sequence[Finding], classes: Sequence[str]
) -> Iterator[Table]:
    cells_by_trait: dict[str, dict[str, str]] = {}
    for finding in findings:
        cells = cells_by_trait.setdefault(_trait(finding), {})
        cells[str(finding.where["class"])] = figure(finding, digits=2).replace(" (", "\n(")

    for start in range(0, len(classes), _CLASSES_PER_TABLE):
        shown = classes[start : start + _CLASSES_PER_TABLE]
        rows = []
        for trait, cells in cells_by_trait.items():
            rows.append([trait, *(cells.get(name, EMPTY_CELL) for name in shown)])
        yield Table(
            f"The features of cohort {cohort_name}, by class, with 95% intervals.",
            header=["Feature", *shown],
            rows=rows,
            numeric=len(shown),
            notes=[_NOTE],
        )


def _trait(finding: Finding) -> str:
    feature = finding.where["feature"]
    if "level" in finding.where:
        return f"{feature}, share with {finding.where['level']}"
    return f"{feature}, mean"


def _strongest_rules(evidence: Evidence) -> Iterator[Table]:
    lifts = evidence.take(LIFT, rule=..., class_=...)
    findings = evidence.take(SUPPORT, CONFIDENCE, rule=..., class_=...) + lifts
    shown = []
    for lift in largest_first(lifts)[:_RULES_SHOWN]:
        for finding in findings:
            if finding.where == lift.where and finding.cohort == lift.cohort:
                shown.append(finding)
    caption = "The association rules with the highest lift. The rest are in results.json."
    yield from crossed(evidence, caption, shown)
