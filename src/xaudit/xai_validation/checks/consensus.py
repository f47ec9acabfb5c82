"""Which features the trees of several models agree on."""

from collections.abc import Iterator

import numpy as np

from xaudit.evaluation.check import NotApplicable, check
from xaudit.evaluation.settings import Evaluation
from xaudit.evaluation.targets import ModelsOnCohort
from xaudit.record.finding import Finding
from xaudit.record.measures.agreement import CONSENSUS_RANK
from xaudit.record.measures.explanations import IMPORTANCE
from xaudit.xai_validation.explainers.tree_importance import tree_importance


@check(of=ModelsOnCohort, measures=[CONSENSUS_RANK])
def tree_consensus(models: ModelsOnCohort, settings: Evaluation, seed: int) -> Iterator[Finding]:
    """Gives each feature's mean rank over the tree importances of several models."""
    importances = [finding for finding in models.findings if _is_tree_importance(finding)]
    rankings: dict[str | None, list[str]] = {}
    for finding in importances:  # which come from the most important feature down
        rankings.setdefault(finding.model, []).append(str(finding.where["feature"]))
    if len(rankings) < 2:
        raise NotApplicable("fewer than two models have tree importances")

    first, *others = rankings.values()
    shared = [feature for feature in first if all(feature in ranking for ranking in others)]
    ranks = {
        feature: [ranking.index(feature) + 1 for ranking in rankings.values()] for feature in shared
    }
    for feature in sorted(shared, key=lambda feature: sum(ranks[feature])):
        yield Finding(
            metric=CONSENSUS_RANK.name,
            where={"feature": feature},
            value=np.mean(ranks[feature]),
            low=min(ranks[feature]),
            high=max(ranks[feature]),
            control=(len(shared) + 1) / 2,  # the mean of the ranks 1 to n
            method=f"mean and range over {len(rankings)} models",
            cases=importances[0].cases,
            subjects=importances[0].subjects,
        )


def _is_tree_importance(finding: Finding) -> bool:
    return (
        finding.metric == IMPORTANCE.name
        and finding.where.get("explainer") == tree_importance.name
        and finding.status == "ok"
    )
