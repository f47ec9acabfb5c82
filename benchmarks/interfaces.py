"""Each feature through the command line, Python and pytest, on a small table and a large one."""

import tempfile
from contextlib import chdir
from pathlib import Path
from timeit import repeat

import pandas as pd
from timing import show, time_python

import xaudit
from xaudit.fixtures.dementia import dementia_cohort, true_risk

TABLE_SIZES = (500, 100_000)
REPEATS = 2
START_REPEATS = 3

SPEC = """
[data]
table = "patients.csv"
label = "diagnosis"
subject = "subject"
drop = ["risk"]
groups = ["sex"]
[models.boosted]
recipe = "xgboost"
"""
CLAIMS = """
claim = [{{ metric = "accuracy", value = "0.84" }}, {{ metric = "f1", value = "0.79" }}]
[test_set]
cases = {cases}
"""
TEST = """
import xaudit
def test_model(xaudit_gate):
    xaudit_gate(xaudit.run("audit.toml", cache=False), "run")
"""

# What follows `python -m`. The first writes the run that later ones read.
COMMANDS = {
    "run": "xaudit run audit.toml --out run --overwrite --no-cache",
    "score": "xaudit score patients.csv --label diagnosis --score risk --out scored --overwrite",
    "gate": "xaudit gate run --baseline run",
    "claims": "xaudit claims claims.toml --out claimed --overwrite",
    "report": "xaudit report run --out dossier.pdf",
    "explain": "xaudit explain audit.toml --case 1",
    "verify": "xaudit verify run",
    "pytest: run and gate": "pytest test_model.py",
}
CALLS = {
    "run": lambda: xaudit.run("audit.toml", out="run", overwrite=True, cache=False),
    "score": lambda: xaudit.score(
        "patients.csv", "risk", label="diagnosis", out="scored", overwrite=True
    ),
    "gate": lambda: xaudit.gate("run", baseline="run"),
    "claims": lambda: xaudit.claims("claims.toml", out="claimed", overwrite=True),
    "report": lambda: xaudit.load("run").report("dossier.pdf"),
    "explain": lambda: xaudit.explain("audit.toml", 1),
}
STARTS = {
    "xaudit --help": ["-m", "xaudit", "--help"],
    "import pandas": ["-c", "import pandas"],
}


def write_project(cases: int) -> None:
    """Into the current folder."""
    table = dementia_cohort(cases)
    table.assign(risk=true_risk(table)).to_csv("patients.csv", index=False)
    Path("audit.toml").write_text(SPEC)
    Path("claims.toml").write_text(CLAIMS.format(cases=cases))
    Path("test_model.py").write_text(TEST)


def time_commands() -> dict[str, float]:
    return {
        feature: time_python("-m", *command.split(), repeats=REPEATS)
        for feature, command in COMMANDS.items()
    }


def time_calls() -> dict[str, float]:
    """The fastest repeat is a later one, which has no imports left to do."""
    return {feature: min(repeat(call, number=1, repeat=REPEATS)) for feature, call in CALLS.items()}


def main() -> None:
    columns = {}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for cases in TABLE_SIZES:
            write_project(cases)
            columns[f"command, {cases:,} rows"] = time_commands()
            columns[f"Python, {cases:,} rows"] = time_calls()
    seconds = pd.DataFrame(columns).map("{:.2f}".format, na_action="ignore").fillna("")
    show("Seconds; Python's leave out its imports", seconds)

    rows = {}
    for title, arguments in STARTS.items():
        rows[title] = {"seconds": f"{time_python(*arguments, repeats=START_REPEATS):.2f}"}
    show("Starting", rows)


if __name__ == "__main__":
    main()
