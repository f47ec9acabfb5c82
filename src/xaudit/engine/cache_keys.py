"""The names under which results are cached. A key covers all that its result depends on."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from xaudit import cache
from xaudit.data.cohort import Cohort
from xaudit.data.regions.region import digest_of, placement_of
from xaudit.engine.inputs.input_file import Inputs
from xaudit.engine.inputs.listing import regions_of
from xaudit.engine.job import Job
from xaudit.engine.users_checks import named_checks
from xaudit.record.record import Manifest


class CacheKeys:
    """A key is None where an object was given from Python: no name stands for its content."""

    def __init__(self, job: Job, inputs: Inputs, manifest: Manifest) -> None:
        self._job = job
        self._inputs = inputs
        self._spec = manifest.spec
        self._shared = (
            cache.source_digest(),
            manifest.versions,
            manifest.hardware.get("device"),
            _fingerprint(job.cohort),
            [manifest.spec[table] for table in ("seed", "precision", "protocol")],
        )

    def of_fold(self, name: str, design_number: int, fold_number: int) -> str | None:
        fitting = self._of_fitting(name, design_number)
        if fitting is None:
            return None
        return cache.key(fitting, fold_number)

    def of_checks(self, name: str, design_number: int) -> str | None:
        model = self._job.spec.models[name]
        fitting = self._of_fitting(name, design_number)
        checks = list(named_checks(self._job.spec).values())
        if fitting is None or not _is_plain([model.explainers, checks]):
            return None
        settings = [self._spec[table] for table in ("evaluation", "explanations", "leakage")]
        modules = self._inputs.of_modules() if self.checks_run_users_code(name) else None
        settings.append(model.threshold)
        return cache.key(
            fitting, name, model.explainers, model.explainer_seed, checks, settings, modules
        )

    def checks_run_users_code(self, name: str) -> bool:
        """Whether examining this model calls a check or an explainer of the user's."""
        explainers = self._job.candidates[name].explainers
        has_own_explainer = any(explainer.reads == "native" for explainer in explainers)
        return has_own_explainer or bool(self._job.users_checks)

    def _of_fitting(self, name: str, design_number: int) -> str | None:
        """Without explainers and threshold, so that a model is not fitted again when they change."""
        settings = dict(self._job.spec.models[name])
        del settings["explainers"], settings["explainer_seed"], settings["threshold"]
        if not _is_plain(settings):
            return None
        files = self._inputs.of_model(name)
        if not self._job.candidates[name].built_in:
            files |= self._inputs.of_modules()
        return cache.key(self._shared, settings, files, design_number)


def _is_plain(value: object) -> bool:
    """Whether a spec's value holds only what a TOML file can."""
    if isinstance(value, BaseModel | Mapping):
        return all(map(_is_plain, dict(value).values()))
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    return value is None or isinstance(value, str | Path | int | float)


def _fingerprint(cohort: Cohort) -> str:
    """Of everything in a cohort that a task can read."""
    by_case = (cohort.rows, cohort.visits, cohort.likeness, cohort.sources, cohort.parts)
    groups = [
        (name, column.tolist(), list(column.cat.categories))
        for name, column in cohort.groups.items()
    ]
    return cache.key(
        cohort.digest(),
        [None if values is None else np.asarray(values).tolist() for values in by_case],
        groups,
        sorted(cohort.identifiers),
        cohort.table.dtypes.map(str).to_dict(),
        list(cohort.structures),
        digest_of(regions_of(cohort)),
        placement_of(regions_of(cohort), [] if cohort.scans is None else cohort.scans),
    )
