"""The user's modules among a run's inputs. Only running the spec's code shows them all."""

from collections.abc import Iterable, Iterator
from importlib.machinery import all_suffixes
from pathlib import Path

from xaudit.engine.inputs.input_file import MODULE, InputFile, Inputs, Places
from xaudit.engine.spec import ScoreSpec, Spec
from xaudit.engine.users_checks import named_checks
from xaudit.models.capabilities import RunsElsewhere, has
from xaudit.models.importing import file_of, imported_from, locate_module
from xaudit.models.spec import ExplainerSpec, explainer_in

_WITHIN = "./"  # begins a path that stands for a module's name


def module_files(spec: ScoreSpec, places: Places) -> list[InputFile]:
    """The modules imported so far from the spec's folder, or from a package that it names."""
    packages = {path.partition(":")[0].partition(".")[0] for path in _import_paths(spec)}
    modules = imported_from(packages) | places.own_modules()
    files = []
    for name, module in sorted(modules.items()):
        path = file_of(module)
        if path is not None and path.is_file():
            files.append(InputFile(MODULE + _name_in_manifest(name, path, places.spec), path))
    return files


def locate_modules(roles: Iterable[str], places: Places) -> Iterator[InputFile]:
    """The modules among a run's inputs, as far as they are at hand. None is imported."""
    for role in roles:
        if not role.startswith(MODULE):
            continue
        name = role.removeprefix(MODULE)
        if name.startswith(_WITHIN):
            path = (places.spec / name).resolve()
            is_within = path.is_relative_to(places.spec.resolve())
            if is_within and path.name.endswith(tuple(all_suffixes())):
                yield InputFile(role, path)
        elif located_path := locate_module(name, places.spec):
            yield InputFile(role, located_path)


class ModulesUsed:
    """The user's modules behind a run's results. A model may import more once it is called."""

    def __init__(self, spec: Spec, places: Places, natives: Iterable[object] = ()) -> None:
        self._elsewhere = [native for native in natives if has(native, RunsElsewhere)]
        self._spec = spec
        self._places = places
        self._behind_cached_results: dict[str, str] = {}

    def digests(self) -> dict[str, str]:
        files = module_files(self._spec, self._places)
        folder = self._places.spec.resolve()
        for native in self._elsewhere:
            for path in native.module_files():
                files.append(
                    InputFile(MODULE + _WITHIN + path.relative_to(folder).as_posix(), path)
                )
        return self._behind_cached_results | Inputs(files).digests()

    def adopt(self, digests: dict[str, str]) -> bool:
        """Count in the modules behind a cached result, unless one of them has changed since."""
        at_hand = [file for file in locate_modules(digests, self._places) if file.path.is_file()]
        if Inputs(at_hand).digests() != digests:
            return False
        self._behind_cached_results |= digests
        return True


def _name_in_manifest(name: str, path: Path, folder: Path) -> str:
    """A module's name or, where only running code would find it by that, its path in the folder."""
    path = path.resolve()
    folder = folder.resolve()
    located_path = locate_module(name, folder)
    is_found_by_name = located_path is not None and located_path.resolve() == path
    is_at_the_top = path.is_relative_to(folder / name.partition(".")[0]) or path.parent == folder
    if path.is_relative_to(folder) and not (is_found_by_name and is_at_the_top):
        return _WITHIN + path.relative_to(folder).as_posix()
    return name


def _import_paths(spec: ScoreSpec) -> list[str]:
    entries = [entry for listed in named_checks(spec).values() for entry in listed]
    if isinstance(spec, Spec):
        for model in spec.models.values():
            entries += [model.recipe, model.load, model.preprocess]
            for explainer in model.explainers or []:
                entries.append(explainer_in(explainer))
                if isinstance(explainer, ExplainerSpec):
                    entries += explainer.options.values()
    return [entry for entry in entries if isinstance(entry, str) and ":" in entry]
