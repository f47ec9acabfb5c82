"""A spec becomes a job: the cohort, the models and the designs, checked before any long work."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from xaudit import cache, seeds
from xaudit.data.attach_images import files_of
from xaudit.data.build_cohort import build_cohort
from xaudit.data.cohort import Cohort
from xaudit.data.regions.region import Painted, digest_of
from xaudit.data.tables.table import Table
from xaudit.engine.candidates import about_model, resolve
from xaudit.engine.spec import Spec
from xaudit.engine.tasks import Job
from xaudit.evaluation.protocols.design import designs
from xaudit.evaluation.settings import Protocol
from xaudit.models import runtime
from xaudit.models.importing import import_object, source_file


@dataclass(frozen=True)
class Places:
    spec: Path  # where models' files and modules are
    data: Path
    own_modules: Callable[[], dict[str, Any]]  # those imported from beside the spec


def read_cohort(
    spec: Spec, folder: Path, *, cached: bool = False
) -> tuple[Cohort, dict[str, Path | None]]:
    """The cohort, and the tables that it came from."""
    main, data = Table(spec.data, folder), spec.data
    if (
        data.images
        and "split" in main.columns
        and not spec.protocol.model_fields_set - {"per_class"}
    ):
        data = data.model_copy(update={"split": "split"})
    others = {name: Table(source, folder) for name, source in spec.cohorts.items()}
    cohort = build_cohort(data, main, others, cached=cached)
    if most := spec.protocol.per_class:
        cohort = cohort.downsampled(most, seeds.generator(spec.seed, "per class"))
    return cohort, {"data.table": main.path} | {
        f"cohorts.{n}.table": t.path for n, t in others.items()
    }


def prepare(spec: Spec, places: Places) -> tuple[Job, dict[str, Path | None]]:
    """The job, and the files that went into it, by role."""
    cohort, inputs = read_cohort(spec, places.data.absolute(), cached=runtime.current.get().cache)
    if not spec.evaluation.checks:  # a user's own checks may add any name
        spec.gate.check_names(spec.models, list(cohort.sources.categories), list(cohort.groups))
    candidates = {}
    for name in spec.models:
        with about_model(name):
            candidates[name] = resolve(name, spec, cohort, places.spec.absolute())
        inputs |= candidates[name].inputs
    for name, options in spec.explanations.quantus.items():
        from xaudit.xai_validation.quantus_metrics import make_metric

        make_metric(name, options)
    named = [each for each in spec.evaluation.checks if isinstance(each, str)]
    checks = [import_object(each) if each in named else each for each in spec.evaluation.checks]
    inputs |= {f"module {each.partition(':')[0]}": source_file(each) for each in named}
    inputs |= {f"module {name}": source_file(name) for name in places.own_modules()}
    spec = spec.model_copy(
        update={"evaluation": spec.evaluation.model_copy(update={"checks": checks})}
    )

    usual = [
        getattr(each.trainer and each.trainer.spec.recipe, "default_protocol", None)
        for each in candidates.values()
    ]
    if all(usual) and not spec.protocol.model_fields_set - {"per_class"}:
        protocol = Protocol(per_class=spec.protocol.per_class, **usual[0] or {})
        spec = spec.model_copy(update={"protocol": protocol})

    trains = any(each.trainer for each in candidates.values())
    reported = designs(cohort, spec.protocol, spec.seed, trains=trains)
    homes = [each.internal for each in reported if each.internal and each.internal not in reported]
    return Job(spec, cohort, candidates, [*reported, *homes]), inputs


def fingerprint(cohort: Cohort) -> str:
    """Of everything in a cohort that a task can read."""
    arrays = (cohort.rows, cohort.visits, cohort.likeness, cohort.sources, cohort.parts)
    regions = [*(() if cohort.regions is None else cohort.regions), *cohort.structures.values()]
    return cache.key(
        cohort.digest(),
        [None if each is None else np.asarray(each).tolist() for each in arrays],
        [
            (name, column.tolist(), list(column.cat.categories))
            for name, column in cohort.groups.items()
        ],
        cohort.table.dtypes.map(str).to_dict(),
        list(cohort.structures),
        digest_of(regions),
    )


def image_files(cohort: Cohort) -> list[Path]:
    """What workers read for themselves."""
    regions = [*(() if cohort.regions is None else cohort.regions), *cohort.structures.values()]
    sources = [part.source for region in regions for part in region if isinstance(part, Painted)]
    sources += [] if cohort.scans is None else [scan.source for scan in cohort.scans]
    paths = sorted({each for each in sources if isinstance(each, Path)})
    return [file for path in paths for file in files_of(path)]
