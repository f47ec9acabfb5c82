"""The `[gate]` table of a spec."""

from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, FiniteFloat, model_validator

from xaudit.data.spec import Section
from xaudit.errors import InputError, suggest
from xaudit.record.finding import Where
from xaudit.record.measures.catalogue import usual_name
from xaudit.record.measures.discrimination import AUROC
from xaudit.record.measures.explanations import FAITHFULNESS, IOU
from xaudit.record.measures.measure import Measure
from xaudit.record.record import Record

_TYPO_SIMILARITY = 0.9  # difflib's ratio: about one letter in ten differs


class Rule(Section):
    """Limits on the findings of one measure.

    Attributes:
        metric: The measure, by name or alias.
        model: Only this model. By default, every gated one.
        cohort: Only this cohort.
        where: Only findings that are narrowed in this way, such as `{group = "sex"}`.
        margin: The most that the figure may lose against the baseline.
        floor: The least that its interval may reach.
        ceiling: The most that its interval may reach.
        better: Which way is better, for a margin. By default, as the measure declares.
    """

    metric: Annotated[str, AfterValidator(usual_name)]
    model: str | None = None
    cohort: str | None = None
    where: Where = {}
    margin: Annotated[FiniteFloat, Field(ge=0)] | None = None
    floor: FiniteFloat | None = None
    ceiling: FiniteFloat | None = None
    better: Literal["higher", "lower"] | None = None

    @model_validator(mode="after")
    def _sets_a_limit(self) -> Self:
        if self.margin is None and self.floor is None and self.ceiling is None:
            raise ValueError("a rule needs a `margin`, a `floor` or a `ceiling`")
        return self

    @property
    def replaces_default(self) -> bool:
        """A margin that is set for a whole measure takes the place of its default."""
        narrowed = self.model or self.cohort or self.where
        return self.margin is not None and not narrowed


DEFAULTS = (
    Rule(metric=FAITHFULNESS.name, margin=0.05),
    Rule(metric=IOU.name, margin=0.05),
    Rule(metric=AUROC.name, margin=0.03),
)


class GateSettings(Section):
    """What fails a build, beside the default rules.

    Attributes:
        models: The models that are gated. By default, all of them.
        block: Kinds of flag that fail the gate, unless the baseline acknowledges them.
        rule: Margins, floors and ceilings.
    """

    models: list[str] | None = Field(None, min_length=1)
    block: list[str] = []
    rule: list[Rule] = []

    @staticmethod
    def of(record: Record) -> "GateSettings":
        """Those of the spec that the record was made from."""
        return GateSettings.model_validate(record.manifest.spec.get("gate") or {})

    def gates(self, model: str | None) -> bool:
        """Whether this model is gated. What is about no single model always is."""
        return self.models is None or model is None or model in self.models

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
            likely_typo = bool(get_close_matches(kind, flags, cutoff=_TYPO_SIMILARITY))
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
        """Refuse a rule about what is not there. It would fail, but only after the whole run."""
        _require_known("model", self.models or [], models)
        _require_known("model", [rule.model for rule in self.rule], models)
        _require_known("cohort", [rule.cohort for rule in self.rule], cohorts)
        _require_known("group", [rule.where.get("group") for rule in self.rule], groups)


def _require_known(noun: str, names: Iterable[object], known: Collection[str]) -> None:
    for name in names:
        if name is None or name in known:
            continue
        if known:
            remedy = suggest(str(name), known)
        else:
            remedy = "List it under `data.groups`."  # a run always has a model and a cohort
        raise InputError(f"[gate] names a {noun} '{name}', which is not there. {remedy}")
