"""Runs the checks that need only predictions, and gathers everything into a record."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from xaudit.data.cohort import Cohort, count
from xaudit.data.images.scan import Reading
from xaudit.data.regions.region import digest_of
from xaudit.errors import ModelError
from xaudit.evaluation.check import Output, run_check
from xaudit.evaluation.checks.discrimination import sample_size
from xaudit.evaluation.checks.leakage import data_flags
from xaudit.evaluation.predictions import Predictions, Sample
from xaudit.evaluation.registry import COMPARISONS, PREDICTION_CHECKS
from xaudit.evaluation.settings import Evaluation
from xaudit.models.importing import import_object
from xaudit.record.finding import Curve, Finding, Flag
from xaudit.record.record import CohortInfo, Manifest, ModelInfo, Record, Results
from xaudit.xai_validation.checks.comparison import Profile

# progress(stage, done, total)
Progress = Callable[[str, int, int], None]


@dataclass(eq=False)
class Gathered:
    """What a task found: plain data, which can be cached or sent between machines."""

    outputs: list[Output] = field(default_factory=list)
    tables: dict[str, list[pd.DataFrame]] = field(default_factory=lambda: defaultdict(list))
    predictions: Predictions | None = None
    tuned: list[dict[str, Any]] = field(default_factory=list)
    profiles: dict[str, Profile] = field(default_factory=dict)  # by explainer
    layers: dict[str, list[str]] = field(default_factory=dict)  # likewise

    @property
    def crashed(self) -> bool:
        return any(isinstance(each, Finding) and each.status == "error" for each in self.outputs)

    def absorb(self, other: "Gathered") -> None:
        self.outputs += other.outputs
        for name, parts in other.tables.items():
            self.tables[name] += parts


class Recorder:
    def __init__(
        self, cohort: Cohort, settings: Evaluation, seed: int, progress: Progress | None
    ) -> None:
        self.cohort, self.settings, self.seed = cohort, settings, seed
        self.gathered, self._progress = Gathered(), progress
        self._checks = dict(PREDICTION_CHECKS)
        for given in settings.checks:
            check = import_object(given) if isinstance(given, str) else given
            name = getattr(check, "__name__", type(check).__name__)
            self._checks[f"check {name}"] = partial(_users_check, check)

    def track(self, stage: str, items: Iterable[Any]) -> Iterator[Any]:
        items = list(items)
        for done, item in enumerate(items):
            if self._progress:
                self._progress(stage, done, len(items))
            yield item
        if self._progress and items:
            self._progress(stage, len(items), len(items))

    def add(self, outputs: Iterable[Output], **owner: str) -> None:
        """`owner` is the model and cohort that the outputs are about."""
        self.gathered.outputs += [output.model_copy(update=owner) for output in outputs]

    def add_rows(self, table: str, cases: np.ndarray, columns: Mapping[str, Any]) -> None:
        identity = {
            "case": cases,
            "row": self.cohort.rows[cases],
            "subject": self.cohort.subjects[cases],
        }
        self.add_table(table, pd.DataFrame({**identity, **columns}))

    def add_table(self, table: str, rows: pd.DataFrame) -> None:
        self.gathered.tables[table].append(rows)

    def judged(self, predictions: Predictions) -> Predictions:
        return predictions.pooled() if self.settings.pool else predictions

    def evaluate(self, predictions: Predictions, model: str, cohort: str) -> None:
        scores = {
            f"p_{predictions.classes[k]}": predictions.scores[:, k] for k in predictions.targets
        }
        columns = {"model": model, "cohort": cohort, "fold": predictions.folds + 1}
        self.add_rows(
            "predictions", predictions.cases, columns | {"label": predictions.labels} | scores
        )
        sample = Sample.resampled(self.judged(predictions), self.settings.resamples, self.seed)
        for metric, check in self.track(f"{model} on {cohort}: evaluating", self._checks.items()):
            outputs = run_check(metric, check, sample, self.settings, self.seed)
            self.add(outputs, model=model, cohort=cohort)

    def compare(self, models: Mapping[str, Predictions], cohort: str) -> None:
        judged = {name: self.judged(predictions) for name, predictions in models.items()}
        self.add(sample_size(min(judged.values(), key=lambda each: each.sizes())), cohort=cohort)
        for metric, check in COMPARISONS.items():
            self.add(run_check(metric, check, judged, self.settings, self.seed), cohort=cohort)

    def record(
        self,
        models: dict[str, ModelInfo],
        manifest: Manifest,
        acknowledged: Mapping[str, str] = {},
    ) -> Record:
        cohort = self.cohort
        self.add(data_flags(cohort))
        groups = {f"group_{name}": column.cat.codes for name, column in cohort.groups.items()}
        columns = {"cohort": cohort.sources.astype(str), "label": cohort.labels, **groups}
        self.add_rows("cases", np.arange(len(cohort)), columns)

        def acknowledge(flag: Flag) -> Flag:
            reason = acknowledged.get(f"{flag.kind}:{flag.about}") or acknowledged.get(flag.kind)
            return flag.model_copy(update={"acknowledged": reason})

        flags = [
            acknowledge(output) for output in self.gathered.outputs if isinstance(output, Flag)
        ]
        results = Results(
            classes=list(cohort.classes),
            features=list(cohort.table),
            groups={name: list(column.cat.categories) for name, column in cohort.groups.items()},
            cohorts={name: _describe(cohort, name) for name in cohort.sources.categories},
            models=models,
            findings=[output for output in self.gathered.outputs if isinstance(output, Finding)],
            flags=sorted(flags, key=lambda flag: ["high", "medium", "low"].index(flag.severity)),
            curves=[output for output in self.gathered.outputs if isinstance(output, Curve)],
        )
        tables = {
            name: pd.concat(parts, ignore_index=True)
            for name, parts in self.gathered.tables.items()
        }
        return Record(results, manifest, tables)


def _users_check(check: Callable[..., Any], sample: Sample, *rest: Any) -> Iterator[Output]:
    predictions = sample.predictions
    own = replace(predictions, scores=predictions.scores.copy(), labels=predictions.labels.copy())
    for output in check(Sample(own, sample.weights), *rest):
        if not isinstance(output, Finding | Flag):
            raise ModelError("a check must yield only Findings and Flags")
        yield output


def _describe(cohort: Cohort, name: str) -> CohortInfo:
    part = cohort.take(cohort.cases_of(name))
    counts = np.bincount(part.labels, minlength=len(part.classes))
    return CohortInfo(
        cases=len(part),
        subjects=count(part.subjects),
        class_cases=dict(zip(part.classes, counts.tolist(), strict=True)),
        unlabelled_rows=part.unlabelled.get(name, 0),
        imageless_rows=part.imageless.get(name, 0),
        unsampled_cases=part.unsampled.get(name, 0),
        scans=None if part.scans is None else _describe_scans(part.scans),
        regions=None if part.regions is None else sum(map(bool, part.regions)),
        missing_cells=int(part.table.isna().to_numpy().sum()),
        digest=part.digest(),
        region_digest=None if part.regions is None else digest_of(part.regions),
    )


def _describe_scans(scans: np.ndarray) -> str:
    shapes = {scan.shape[1:] for scan in scans}
    words = [" × ".join(map(str, min(shapes))) if len(shapes) == 1 else f"{len(shapes)} sizes"]
    words += ["slices of volumes"] * any(scan.slice is not None for scan in scans)
    words += ["volumes, of which a 2-D model sees the middle slice"] * any(
        len(s) == 3 for s in shapes
    )
    if (white := scans[0].reading.white) != Reading.white:
        words.append(f"16-bit, with {white:,} as white")
    return "; ".join(words)
