"""Kinds of patient that a model explains in different ways."""

from collections.abc import Iterator

from xaudit.record.finding import Finding
from xaudit.record.measures.subgroups import (
    CLUSTER_STABILITY,
    PURITY,
    SILHOUETTE,
    SUBGROUP_PREVALENCE,
    SUBGROUP_PROFILE,
    SUBGROUP_SHARE,
    SUBGROUPS,
)
from xaudit.reports.document import Block, Paragraph
from xaudit.reports.evidence import Evidence, grouped
from xaudit.reports.plots.panels import panels
from xaudit.reports.plots.subgroups import draw_projection, draw_radar
from xaudit.reports.tables import crossed, listed

_SUBGROUPS_PER_TABLE = 4


def subgroups(evidence: Evidence) -> Iterator[Block]:
    counts = evidence.take(SUBGROUPS)
    if counts:
        yield Paragraph(
            "Clusters count as subgroups only if they are tighter than in all 19 sets of data "
            "without any."
        )
    yield from listed(evidence, "Subgroups found.", counts)
    by_method = evidence.take(
        SUBGROUPS, SILHOUETTE, PURITY, CLUSTER_STABILITY, embedding=..., clustering=...
    )
    yield from listed(evidence, "By method, and with each explainer alone.", by_method)

    shares = evidence.take(SUBGROUP_SHARE, subgroup=...)
    prevalences = evidence.take_by_class(SUBGROUP_PREVALENCE, subgroup=...)
    yield from crossed(evidence, "The subgroups.", shares + prevalences)
    yield from _profiles(evidence)
    yield from panels(
        "The UMAP projection, binned. A larger dot holds more cases.",
        {evidence.title(curve): curve for curve in evidence.record.curves("subgroup_map")},
        draw_projection,
        across=2,
        height=3,
    )


def _profiles(evidence: Evidence) -> Iterator[Block]:
    profiles = evidence.take(SUBGROUP_PROFILE, subgroup=..., feature=...)
    numbers = list(dict.fromkeys(finding.where["subgroup"] for finding in profiles))
    for start in range(0, len(numbers), _SUBGROUPS_PER_TABLE):
        in_this_table = numbers[start : start + _SUBGROUPS_PER_TABLE]
        yield from crossed(
            evidence,
            "Their profiles, in standard deviations from the cohort's mean.",
            [finding for finding in profiles if finding.where["subgroup"] in in_this_table],
            across="subgroup",
        )

    def title(finding: Finding) -> str:
        return f"{evidence.title(finding)}: subgroup {finding.where['subgroup']}"

    yield from panels(
        "The same profiles. The dotted ring is the cohort's mean.",
        grouped(profiles, title),
        draw_radar,
        across=2,
    )
