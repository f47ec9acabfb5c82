"""The `[gate]` table of a spec."""

from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, FiniteFloat, model_validator

from xaudit.data.spec import Section
from xaudit.errors import InputError, suggest
from xaudit.record.finding import Finding, Where
from xaudit.record.measures.catalogue import usual_name
from xaudit.record.measures.measure import Measure

_HIGHER = (
    "auroc auroc_hand_till average_precision accuracy balanced_accuracy recall specificity precision "
    "negative_predictive_value f1 net_benefit mdmc faithfulness iou box_accuracy box_iou "
    "pointing_game relevance_mass stability fold_consistency cohort_consistency spearman kendall "
    "top_k_overlap stand_in_agreement _gain"
)
_LOWER = (
    "brier ece randomisation equalised_odds demographic_parity false_positive_rate "
    "decisions_changed _gap _loss _drop"
)


def _among(metric: str, names: str) -> bool:
    return any(
        metric == name or (name[0] == "_" and metric.endswith(name)) for name in names.split()
    )


class Rule(Section):
    metric: Annotated[str, AfterValidator(usual_name)]
    model: str | None = None
    cohort: str | None = None
    where: Where = {}
    margin: Annotated[FiniteFloat, Field(ge=0)] | None = None
    floor: FiniteFloat | None = None
    ceiling: FiniteFloat | None = None
    better: Literal["higher", "lower"] | None = None

    @model_validator(mode="after")
    def _says_enough(self) -> "Rule":
        if (self.margin, self.floor, self.ceiling) == (None, None, None):
            raise ValueError("a rule needs a `margin`, a `floor` or a `ceiling`")
        return self

    @property
    def sign(self) -> int:
        """1 where more is better."""
        return (
            -1 if self.better == "lower" or (not self.better and _among(self.metric, _LOWER)) else 1
        )

    def matches(self, finding: Finding) -> bool:
        return (
            finding.metric == self.metric
            and self.model in (None, finding.model)
            and self.cohort in (None, finding.cohort)
            and finding.is_narrowed_to(self.where)
        )


class GateSettings(Section):
    models: list[str] | None = Field(None, min_length=1)
    block: list[str] = []
    rule: list[Rule] = []

    def require_emitted(
        self, measures: Mapping[str, Measure], flags: Collection[str], *, all_declared: bool
    ) -> None:
        """Refuse a rule about what no check emits, since a mistyped name would guard nothing.

        Args:
            measures: Those that the audit's checks declare, by name and alias.
            flags: The kinds that they declare.
            all_declared: False if one of the user's checks may emit any name.
        """
        for kind in self.block:
            # An undeclared flag that is never raised passes, so a likely typo is refused.
            likely_typo = bool(get_close_matches(kind, flags, cutoff=0.9))
            if kind not in flags and (all_declared or likely_typo):
                raise InputError(f"`gate.block`: there is no flag '{kind}'. {suggest(kind, flags)}")
        for rule in self.rule:
            measure = measures.get(rule.metric)
            if measure is None and all_declared:
                raise InputError(
                    f"`gate.rule`: there is no metric '{rule.metric}'. "
                    + suggest(rule.metric, measures)
                )
            has_direction = rule.better or (measure and measure.better)
            if rule.margin is not None and not has_direction:
                raise InputError(
                    f'`gate.rule`: a margin on {rule.metric} needs `better`, "higher" or "lower".'
                )

    def check_names(
        self, models: Collection[str], cohorts: Collection[str], groups: Collection[str]
    ) -> None:
        """A rule about what is not there would fail the gate, but only after the whole run."""
        for kind, names, known in (
            ("model", [*(self.models or ()), *(each.model for each in self.rule)], models),
            ("cohort", [each.cohort for each in self.rule], cohorts),
            ("group", [each.where.get("group") for each in self.rule], groups),
        ):
            if unknown := [str(name) for name in names if name is not None and name not in known]:
                remedy = suggest(unknown[0], known) if known else "List it under `data.groups`."
                raise InputError(
                    f"[gate] names a {kind} '{unknown[0]}', which is not there. {remedy}"
                )


DEFAULTS = (
    Rule(metric="faithfulness", margin=0.05),
    Rule(metric="iou", margin=0.05),
    Rule(metric="auroc", margin=0.03),
)
