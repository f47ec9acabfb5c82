"""Lists a run's inputs. All but the user's modules follow from the spec, without running its code."""

from pathlib import Path
from typing import Any

from xaudit.data.cohort import Cohort
from xaudit.data.images.file_names import files_of
from xaudit.data.regions.region import Painted
from xaudit.data.tables.statistical_files import sas_catalog
from xaudit.engine.inputs.input_file import InputFile, Inputs, Places, file_if_path
from xaudit.engine.inputs.modules import module_files
from xaudit.engine.spec import ScoreSpec, Spec
from xaudit.errors import about_model


def list_inputs(spec: Spec, places: Places, cohort: Cohort) -> Inputs:
    """Every input of a run whose cohort has been read, and whose code has been imported."""
    files = [*named_files(spec, places, run_users_code=True), *module_files(spec, places)]
    return Inputs(files, _image_files(cohort))


def named_files(spec: ScoreSpec, places: Places, *, run_users_code: bool) -> list[InputFile]:
    """The files that the spec names. A recipe of the user's is asked for its own only if it may run."""
    files = _table_files("data", spec.data.table, places.data)
    if not isinstance(spec, Spec):
        return files
    # This imports scikit-learn, for which a file of predictions need not wait.
    from xaudit.engine.inputs.models import backbone_files, is_built_in, model_files

    for name, cohort in spec.cohorts.items():
        files += _table_files(f"cohorts.{name}", cohort.table, places.data)
    for name, model in spec.models.items():
        files += model_files(name, model, places.spec)
        if model.recipe is not None and (run_users_code or is_built_in(model.recipe)):
            with about_model(name):
                files += backbone_files(name, model, places.spec.absolute())
    return files


def _table_files(section: str, table: object, folder: Path) -> list[InputFile]:
    files = list(file_if_path(f"{section}.table", table, folder))
    if files and (catalog := sas_catalog(files[0].path)):
        files.append(InputFile(f"{section}.value_labels", catalog))
    return files


def regions_of(cohort: Cohort) -> list[Any]:
    """Each case's region, and each structure of the atlas."""
    by_case = [] if cohort.regions is None else list(cohort.regions)
    return [*by_case, *cohort.structures.values()]


def _image_files(cohort: Cohort) -> list[Path]:
    parts = [part for region in regions_of(cohort) for part in region]
    sources = [part.source for part in parts if isinstance(part, Painted)]
    if cohort.scans is not None:
        sources += [scan.source for scan in cohort.scans]
    paths = sorted({source for source in sources if isinstance(source, Path)})
    return [file for path in paths for file in files_of(path)]
