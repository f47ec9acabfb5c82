"""How far explainers agree, and what they say of the errors."""

from collections.abc import Iterator

from xaudit.record.finding import Finding, Where
from xaudit.record.measures.agreement import (
    CONSENSUS_RANK,
    ERROR_ATTRIBUTION,
    KENDALL,
    RANK_AGREEMENT,
    SIGN_AGREEMENT,
    SIGNED_RANK_AGREEMENT,
    SPEARMAN,
    TOP_K_OVERLAP,
)
from xaudit.reports.document import Block
from xaudit.reports.evidence import Evidence
from xaudit.reports.plots.matrices import draw_attention
from xaudit.reports.plots.panels import panels
from xaudit.reports.tables import listed

_RANKS_SHOWN = 12
_OF_TOP_FEATURES = (TOP_K_OVERLAP, RANK_AGREEMENT, SIGN_AGREEMENT, SIGNED_RANK_AGREEMENT)


def agreement(evidence: Evidence) -> Iterator[Block]:
    yield from _between_explainers(evidence, "on global importance")
    yield from _between_explainers(evidence, "case by case", scope="case")
    ranks = evidence.take(CONSENSUS_RANK, feature=...)[:_RANKS_SHOWN]
    yield from listed(evidence, "The consensus of the models' tree importances.", ranks)
    yield from panels(
        "Mean attention from each feature (row) to each feature (column). Redder is more.",
        {evidence.title(curve): curve for curve in evidence.record.curves("attention")},
        draw_attention,
        across=1,
        height=4.2,
    )
    yield from listed(
        evidence,
        "What pushed misclassified cases to the wrong class. The control is the same among "
        "correct ones.",
        evidence.take(ERROR_ATTRIBUTION, explainer=..., feature=...),
    )


def _between_explainers(evidence: Evidence, scope_in_words: str, **where: str) -> Iterator[Block]:
    findings = evidence.take(SPEARMAN, KENDALL, explainer=..., versus=..., **where)
    findings += evidence.take(*_OF_TOP_FEATURES, explainer=..., versus=..., k=..., **where)
    yield from listed(
        evidence,
        f"Agreement between explainers, {scope_in_words}. The control is chance.",
        [_with_keys_as_shown(finding) for finding in findings],
    )


def _with_keys_as_shown(finding: Finding) -> Finding:
    """The caption gives the scope, and `k` counts top features here, not removed ones."""
    where: Where = {}
    for key, value in finding.where.items():
        if key == "k":
            where["top"] = value
        elif key != "scope":
            where[key] = value
    return finding.replace(where=where)
