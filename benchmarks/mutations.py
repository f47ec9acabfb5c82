"""How many small faults in the statistics, verdicts, splits and privacy floors do the tests catch?

One run of the tests records which of them reach each line. Each mutant then gets a copy of the
checkout, and only the tests that reach its line. The tests run without XAUDIT_DATA.
"""

import argparse
import gc
import os
import random
import shutil
import signal
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from importlib import import_module
from importlib.util import cache_from_source, find_spec
from multiprocessing import get_context
from pathlib import Path

import coverage
import mutants
import pytest
from mutants import Mutant

ROOT = Path(__file__).resolve().parents[1]
PACKAGE = Path("src/xaudit")
SOURCES = ["evaluation", "verdicts", "data/splits.py", "record/privacy.py"]
TESTS = [
    "tests/evaluation",
    "tests/verdicts",
    "tests/data/test_splits.py",
    "tests/record",
    "tests/xai_validation/checks",
]
# Faults that must never get past the tests: the file, its text, and what replaces that.
NAMED = [
    # A background drawn from the test fold.
    ("evaluation/protocols/trial.py", "fold.train if len(fold.train) else fold.test", "fold.test"),
    # Brier's direction flipped.
    (
        "record/measures/calibration.py",
        'better="lower",\n)\n\nLOG_LOSS',
        'better="higher",\n)\n\nLOG_LOSS',
    ),
    # Leaving one cohort out, but training on it too.
    ("evaluation/protocols/design.py", "train=others", "train=np.arange(len(cohort.labels))"),
    # Each privacy floor set to 1.
    ("record/privacy.py", "SUBJECTS_PER_BIN = 5", "SUBJECTS_PER_BIN = 1"),
    ("record/privacy.py", "SUBJECTS_PER_SUMMARY = 10", "SUBJECTS_PER_SUMMARY = 1"),
    ("evaluation/settings.py", "smallest_group: int = Field(10", "smallest_group: int = Field(1"),
    # The t-test and the rank tests without their correction for overlapping folds.
    ("evaluation/stats/corrected_t.py", "(1 / folds + test_to_train)", "(1 / folds)"),
    ("evaluation/stats/corrected_t.py", "1 + folds * test_to_train", "1"),
]

COPIED = ["src", "tests", "examples", "docs", "pyproject.toml", "README.md"]
# Imported once, before forking. xaudit is not among them, so that each fork imports its own copy.
LIBRARIES = [
    "hypothesis.strategies",
    "matplotlib.figure",
    "numba",
    "ortools.sat.python.cp_model",
    "pandas",
    "pyarrow.parquet",
    "pydantic",
    "scipy.stats",
    "shap",
    "sklearn.ensemble",
    "statsmodels.api",
    "torch",
    "typer",
    "xgboost",
]
FORK = get_context("fork")
WORKERS = 2
SPARE_SECONDS = 30  # in each time limit, for imports and for numba to compile
SLOWDOWN = 3  # a test may take this many times as long as the slowest in its file did
AT_IMPORT = ""  # coverage's context for what runs outside any test
CAUGHT = ("caught", "timed out")


def file_of(test: str) -> str:
    return test.partition("::")[0]


def mirror_of(source: Path) -> str:
    """The test file of a source file."""
    return str("tests" / source.relative_to(PACKAGE).with_name(f"test_{source.name}"))


@dataclass
class Survey:
    """What the unmutated tests do. A context is a test, or a fixture that tests share."""

    seconds: Counter[str] = field(default_factory=Counter)  # by test
    tests_of: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # by context
    contexts: dict[Path, dict[int, list[str]]] = field(default_factory=dict)  # by file and line

    def tests_for(self, mutant: Mutant) -> set[str]:
        if mutant.statement is None:
            return set(self.seconds)
        by_line = self.contexts[mutant.path]
        contexts = {context for line in mutant.statement for context in by_line.get(line, [])}
        if AT_IMPORT in contexts or mutant.in_kernel:
            # Coverage cannot tell which tests depend on this line, so take those of the whole file.
            contexts = set().union(*by_line.values()) - {AT_IMPORT}
            if not contexts:
                return set(self.seconds)
            contexts |= {test for test in self.seconds if file_of(test) == mirror_of(mutant.path)}
        return {test for context in contexts for test in self.tests_of[context]}

    def plan(self, mutant: Mutant) -> dict[str, int]:
        """The tests to run, each with its time limit: the mirror file's, then the quickest.

        A file's tests stay together, or its shared fixtures would be made again and again.
        """
        by_file = defaultdict(list)
        for test in sorted(self.tests_for(mutant), key=self.seconds.get):
            by_file[file_of(test)].append(test)

        def priority(file: str) -> tuple[bool, float]:
            return file != mirror_of(mutant.path), sum(self.seconds[test] for test in by_file[file])

        limits = {}
        for file in sorted(by_file, key=priority):
            slowest = max(took for test, took in self.seconds.items() if file_of(test) == file)
            limits |= dict.fromkeys(by_file[file], SPARE_SECONDS + round(SLOWDOWN * slowest))
        return limits


class Surveyor:
    """A pytest plugin that fills in a survey."""

    def __init__(self, tracer: coverage.Coverage) -> None:
        self.tracer = tracer
        self.survey = Survey()
        self.context = AT_IMPORT

    def switch_to(self, context: str) -> None:
        self.context = context
        self.tracer.switch_context(context)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item):
        for context in [item.nodeid, *item.fixturenames]:
            self.survey.tests_of[context].add(item.nodeid)
        self.switch_to(item.nodeid)

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef):
        outer = self.context
        if fixturedef.scope != "function":
            self.switch_to(fixturedef.argname)
        try:
            return (yield)
        finally:
            self.switch_to(outer)

    def pytest_runtest_logreport(self, report):
        self.survey.seconds[report.nodeid] += report.duration


class FollowPlan:
    """A pytest plugin that runs the planned tests in order. An overdue one ends the process."""

    def __init__(self, limits: dict[str, int]) -> None:
        self.limits = limits

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items):
        by_name = {item.nodeid: item for item in items}
        items[:] = [by_name[test] for test in self.limits if test in by_name]

    def pytest_runtest_logstart(self, nodeid):
        signal.alarm(self.limits[nodeid])


def enter(copy: Path) -> None:
    """Make this process, and any that it starts, work on a copy of the checkout."""
    os.chdir(copy)
    sys.path.insert(0, str(copy / "src"))
    os.environ["PYTHONPATH"] = str(copy / "src")
    os.environ["XAUDIT_CACHE"] = str(copy.parent / "cache")


def run_pytest(copy: Path, paths: list[str], plugin: object) -> int:
    options = ["-x", "-q", "--tb=line", "--disable-warnings", f"--basetemp={copy.parent / 'tmp'}"]
    return pytest.main([*options, *paths], plugins=[plugin])


def take_survey(copy: Path, paths: list[str], sources: set[Path]) -> Survey:
    enter(copy)
    tracer = coverage.Coverage(data_file=None, include=[str(copy / path) for path in sources])
    surveyor = Surveyor(tracer)
    with tracer.collect():
        for path in sorted(sources):  # or their imports would count for the first test alone
            import_module(".".join(path.relative_to("src").with_suffix("").parts))
        status = run_pytest(copy, paths, surveyor)
    if status != pytest.ExitCode.OK:
        sys.exit("Stopped: the tests must pass before anything is mutated.")
    for path in sources:
        surveyor.survey.contexts[path] = tracer.get_data().contexts_by_lineno(str(copy / path))
    return surveyor.survey


def run_plan(copy: Path, limits: dict[str, int]) -> None:
    enter(copy)
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), sys.stdout.fileno())
        os.dup2(nowhere.fileno(), sys.stderr.fileno())
    signal.alarm(2 * SPARE_SECONDS)  # for collecting the tests
    files = sorted({file_of(test) for test in limits})
    sys.exit(int(run_pytest(copy, files, FollowPlan(limits))))


def try_mutant(unmutated: Path, mutant: Mutant, limits: dict[str, int]) -> str:
    if not limits:
        return "not covered"
    with tempfile.TemporaryDirectory(dir=unmutated.parent) as folder:
        # Copying keeps the files' times, so bytecode and numba's cache stay valid for all the files
        # but the mutated one. Bytecode is stamped in whole seconds, and so is removed to be safe.
        copy = shutil.copytree(unmutated, Path(folder) / "checkout")
        file = copy / mutant.path
        mutated = mutant.apply(file.read_text(encoding="utf-8"))
        compile(mutated, file, "exec")  # a syntax error must not count as caught
        file.write_text(mutated, encoding="utf-8")
        Path(cache_from_source(file)).unlink(missing_ok=True)

        process = FORK.Process(target=run_plan, args=(copy, limits))
        process.start()
        process.join()
    if process.exitcode in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
        return "survived"
    return "timed out" if process.exitcode == -signal.SIGALRM else "caught"


def copy_checkout(copy: Path) -> None:
    for name in COPIED:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(ROOT / name, copy / name)


def prepare_to_fork() -> None:
    for name in ("XAUDIT_DATA", "NUMBA_CACHE_DIR", "PYTEST_ADDOPTS"):
        os.environ.pop(name, None)
    os.environ["OMP_NUM_THREADS"] = "1"  # a pool of threads does not survive a fork
    sys.dont_write_bytecode = False
    for library in LIBRARIES:
        if find_spec(library.partition(".")[0]):
            import_module(library)
    gc.freeze()  # or each fork's first collection would copy all that memory


def try_all(chosen: list[Mutant], paths: list[str]) -> list[tuple[str, str]]:
    """The outcome and the description of each mutant."""
    with tempfile.TemporaryDirectory(prefix="xaudit-mutations-") as folder:
        unmutated = Path(folder).resolve() / "checkout"
        copy_checkout(unmutated)
        prepare_to_fork()
        with ProcessPoolExecutor(1, mp_context=FORK) as pool:
            sources = {mutant.path for mutant in chosen}
            survey = pool.submit(take_survey, unmutated, paths, sources).result()

        results = []
        with ProcessPoolExecutor(WORKERS, mp_context=FORK) as pool:
            trials = [
                pool.submit(try_mutant, unmutated, mutant, survey.plan(mutant)) for mutant in chosen
            ]
            for mutant, trial in zip(chosen, trials, strict=True):
                description = mutant.describe((unmutated / mutant.path).read_text(encoding="utf-8"))
                results.append((trial.result(), description))
                progress = f"{len(results)}/{len(chosen)} {trial.result()}: {description}"
                print(progress, file=sys.stderr, flush=True)
    return results


def report(title: str, results: list[tuple[str, str]]) -> None:
    if not results:
        return
    caught = sum(outcome in CAUGHT for outcome, _ in results)
    print(f"\n{title}: {caught} of {len(results)} caught ({caught / len(results):.1%})")
    for outcome, description in sorted(results):
        if outcome != "caught":
            print(f"  {outcome}: {description}")


def all_mutants(only: list[Path] | None) -> list[Mutant]:
    places = only if only else [ROOT / PACKAGE / name for name in SOURCES]
    files = set()
    for place in places:
        if not place.exists():
            sys.exit(f"There is no {place}.")
        files.update(place.resolve().rglob("*.py") if place.is_dir() else [place.resolve()])
    paths = sorted(file.relative_to(ROOT) for file in files)
    return [mutant for path in paths for mutant in mutants.all_in(ROOT, path)]


def named_mutants() -> list[Mutant]:
    try:
        return [mutants.replacing(ROOT, PACKAGE / file, old, new) for file, old, new in NAMED]
    except (LookupError, FileNotFoundError) as error:
        sys.exit(f"The table NAMED is out of date: {error}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tests", nargs="*", default=TESTS, help="test folders and files")
    parser.add_argument("--sample", type=int, default=150, help="how many mutants to draw")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", type=Path, action="append", help="a file or folder to mutate")
    parser.add_argument("--named", action="store_true", help="also try the faults in NAMED")
    arguments = parser.parse_args()

    named = named_mutants() if arguments.named else []
    population = all_mutants(arguments.only)
    rng = random.Random(arguments.seed)
    sample = rng.sample(population, min(arguments.sample, len(population)))
    mirrors = [mirror_of(mutant.path) for mutant in named]
    paths = arguments.tests + [mirror for mirror in mirrors if (ROOT / mirror).exists()]

    results = try_all(sample + named, paths)
    report(f"Drawn from {len(population):,} with seed {arguments.seed}", results[: len(sample)])
    report("Named faults", results[len(sample) :])


if __name__ == "__main__":
    main()
