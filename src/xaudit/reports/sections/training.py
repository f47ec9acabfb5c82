"""How the recipes trained, and what tuning chose."""

from collections.abc import Iterator

from xaudit.reports.document import Block, Table
from xaudit.reports.evidence import Evidence
from xaudit.reports.plots.panels import panels
from xaudit.reports.plots.training import draw_training

_FOLDS_SHOWN = 10


def training(evidence: Evidence) -> Iterator[Block]:
    yield from panels(
        "Training curves of the first fold.",
        {evidence.title(curve, "stage"): curve for curve in evidence.record.curves("training")},
        draw_training,
        height=2.4,
    )
    rows = []
    for name, model in evidence.record.results.models.items():
        for cohort, folds in model.tuned.items():
            for fold, parameters in enumerate(folds[:_FOLDS_SHOWN], start=1):
                choice = "; ".join(f"{key}: {value}" for key, value in parameters.items())
                rows.append([name, cohort, str(fold), choice])
    if rows:
        yield Table(
            "What tuning chose, in up to ten folds.",
            header=["Model", "Cohort", "Fold", "Choice"],
            rows=rows,
        )
