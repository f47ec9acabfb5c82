"""Every measure that is declared in this folder."""

import re
from functools import cache
from typing import get_args

from xaudit.discovery import declared_in
from xaudit.record.measures.measure import Measure, ReportSection


@cache
def catalogue() -> dict[str, Measure]:
    """By name, in the order of the report's sections."""
    measures = [
        measure
        for section in get_args(ReportSection)
        for measure in declared_in(f"{__package__}.{section}", Measure)
        if measure.section == section  # and not one that the file only imports
    ]
    return {measure.name: measure for measure in measures}


@cache
def usual_name(spelling: str) -> str:
    """The name of a measure as findings have it: "ROC AUC" gives "auroc"."""
    name = re.sub(r"[ -]+", "_", spelling.strip().lower())
    for measure in catalogue().values():
        if name in measure.aliases:
            return measure.name
    return name
