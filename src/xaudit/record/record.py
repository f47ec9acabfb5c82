"""Everything that a run found. Reports and verdicts read this and never call a model."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, Field

from xaudit.record.finding import Curve, Entry, Finding, Flag, Status, Where
from xaudit.record.measures.measure import Measure, name_of

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1
UNSEALED = "0" * 64


class CohortInfo(BaseModel):
    cases: int
    subjects: int
    class_cases: dict[str, int]
    unlabelled_rows: int
    imageless_rows: int = 0
    unsampled_cases: int = 0
    scans: str | None = None
    regions: int | None = None  # cases that have one
    missing_cells: int
    digest: str
    region_digest: str | None = None
    atlas_digest: str | None = None


ThresholdSource = Literal["stated for the model", "stated for the audit", "own", "default"]


class Threshold(BaseModel):
    """The score from which a model calls a case positive."""

    value: float
    source: ThresholdSource
    # By cohort, where a recipe chose its own in each fold. `value` is then their median.
    by_fold: dict[str, list[float]] = {}


class SetUpInfo(BaseModel):
    """How xaudit knew the way to run a fitted model, beyond what the spec states."""

    declared: list[str] = []  # sentences on what was read from the model or its files
    assumed: list[str] = []  # and on what was taken by default
    confirmed_cases: int = 0  # on which its scores are the vendor's
    largest_difference: float | None = None

    @property
    def rests_on_assumptions(self) -> bool:
        return bool(self.assumed) and not self.confirmed_cases


class ModelInfo(BaseModel):
    kind: Literal["recipe", "fitted", "scores"]
    description: str
    protocol: str
    explainers: dict[str, str] = {}
    layers: dict[str, list[str]] = {}  # by explainer, those that Grad-CAM read
    set_up: SetUpInfo | None = None
    background: str | None = None
    background_digest: str | None = None
    tuned: dict[str, list[dict[str, Any]]] = {}  # by cohort, the parameters chosen in each fold
    threshold: Threshold | None = None  # read it with `Record.threshold_of`


class CheckRun(Entry):
    """One run of a check. "not_run" means that it had nothing to look at."""

    where: Where = {}
    status: Status = "ok"
    reason: str | None = None


class CheckInfo(BaseModel):
    """A check, what it can emit, and how each run of it ended."""

    name: str
    measures: list[str] = []
    flags: list[str] = []
    declared: bool = True  # False for a user's bare function, which may emit anything
    runs: list[CheckRun] = []


class Verdict(BaseModel):
    metric: str
    stated: str
    verdict: str = Field(pattern="^(reproduced|consistent|contradicted|impossible|not_checkable)$")
    reason: str
    reading: str | None = None  # the one that fits, where the claim can be read in several ways
    model: str | None = None
    where: Where = {}
    low: float | None = None  # the interval that the stated n allows
    high: float | None = None
    observed: Finding | None = None


class Results(BaseModel):
    format_version: int = FORMAT_VERSION
    classes: list[str] = []
    features: list[str] = []
    groups: dict[str, list[str]] = {}
    cohorts: dict[str, CohortInfo] = {}
    models: dict[str, ModelInfo] = {}
    checks: list[CheckInfo] = []
    checks_inferred: bool = False  # for a folder that did not list them: those that raise flags
    measures: list[Measure] = []  # the declarations behind the findings
    findings: list[Finding] = []
    flags: list[Flag] = []
    curves: list[Curve] = []
    claims: list[Verdict] = []


class Floor(BaseModel):
    """The worst that the first baseline's margin allowed a finding, on the data of that time."""

    finding: str
    limit: float
    data: str
    version: int = 1  # of the measure's definition


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    created: str
    seed: int
    spec: dict[str, Any]
    inputs: dict[str, str]
    versions: dict[str, str]
    hardware: dict[str, str | int]
    floors: list[Floor] = []
    files: dict[str, str] = {}
    digest: str = UNSEALED  # of this file, with these zeros in place of the digest


@dataclass(frozen=True, repr=False, eq=False)
class Record:
    results: Results
    manifest: Manifest
    tables: "dict[str, pd.DataFrame]"

    @property
    def findings(self) -> list[Finding]:
        return self.results.findings

    @property
    def flags(self) -> list[Flag]:
        return self.results.flags

    @property
    def crashed(self) -> bool:
        """Whether any check ended in an error."""
        return any(finding.status == "error" for finding in self.findings)

    @property
    def refuted(self) -> bool:
        """Whether any claim is impossible or contradicted."""
        return any(each.verdict in ("impossible", "contradicted") for each in self.results.claims)

    @cached_property
    def _by_metric(self) -> dict[str, list[Finding]]:
        index = defaultdict(list)
        for finding in self.findings:
            index[finding.metric].append(finding)
        return index

    @cached_property
    def _measures(self) -> dict[str, Measure]:
        by_alias = {alias: each for each in self.results.measures for alias in each.aliases}
        return by_alias | {each.name: each for each in self.results.measures}

    def measure(self, name: str) -> Measure | None:
        """The declaration that this run used, by name or alias. A bare function's has none."""
        return self._measures.get(name)

    def select(
        self,
        metric: Measure | str,
        model: str | None = None,
        cohort: str | None = None,
        **where: object,
    ) -> list[Finding]:
        """The findings of a measure that are narrowed by exactly the given keys.

        Args:
            metric: The measure, or its name.
            model: Only those about this model.
            cohort: Only those about this cohort.
            **where: Such as `explainer="shap"`. Write `class_` for `class`, and `...` for any value.
        """
        where = {key.rstrip("_"): value for key, value in where.items()}
        return [
            finding
            for finding in self._by_metric.get(name_of(metric), [])
            if model in (None, finding.model)
            and cohort in (None, finding.cohort)
            and finding.where.keys() == where.keys()
            and finding.is_narrowed_to(where)
        ]

    def finding(
        self,
        metric: Measure | str,
        model: str | None = None,
        cohort: str | None = None,
        **where: object,
    ) -> Finding:
        """The one finding that matches, such as `finding("recall", "boosted", class_="AD")`.

        Args:
            metric: The measure, or its name.
            model: The model, where the run has several.
            cohort: The cohort, where the run has several.
            **where: Every key that narrows it, as for `select`.

        Raises:
            LookupError: If none matches, or several do.
        """
        matches = self.select(metric, model, cohort, **where)
        if len(matches) != 1:
            raise LookupError(
                f"{len(matches)} findings match {name_of(metric)!r} with model={model!r}, "
                f"cohort={cohort!r} and {where}; to_frame() lists them all"
            )
        return matches[0]

    def threshold_of(self, model: str | None) -> Threshold:
        """The score from which this model called a case positive, and where that came from."""
        info = self.results.models.get(model) if model else None
        if info is not None and info.threshold is not None:
            return info.threshold
        stated = self.manifest.spec["evaluation"]["threshold"]
        if stated is None:
            return Threshold(value=0.5, source="default")
        return Threshold(value=stated, source="stated for the audit")

    def curves(self, kind: str, model: str | None = None, cohort: str | None = None) -> list[Curve]:
        """The points behind one kind of plot, such as "roc", for any or one model and cohort."""
        return [
            curve
            for curve in self.results.curves
            if curve.kind == kind
            and model in (None, curve.model)
            and cohort in (None, curve.cohort)
        ]

    def to_frame(self) -> "pd.DataFrame":
        """The findings or claims, one a row, with a column for each key of `where`."""
        import pandas as pd

        if self.results.claims:
            return pd.json_normalize([each.model_dump() for each in self.results.claims])
        frame = pd.DataFrame([dict(finding) for finding in self.findings])
        narrowed = pd.DataFrame(list(frame.pop("where")))
        names = ["metric", "model", "cohort"]
        return pd.concat([frame[names], narrowed, frame.drop(columns=names)], axis=1)
