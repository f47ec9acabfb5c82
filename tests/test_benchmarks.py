"""What the benchmarks and examples import from xaudit exists.

They take too long to run here, and some need the `bench` extra, so their source is only parsed.
"""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SCRIPTS = sorted([*ROOT.glob("benchmarks/**/*.py"), *ROOT.glob("examples/**/*.py")])


def imports_of_xaudit(source):
    """Each such statement, also inside a function or under `TYPE_CHECKING`."""
    statements = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and node.level == 0 and is_xaudit(node.module):
            statements.append(ast.unparse(node))
        elif isinstance(node, ast.Import):
            statements += [f"import {alias.name}" for alias in node.names if is_xaudit(alias.name)]
    return statements


def is_xaudit(module):
    return module.partition(".")[0] == "xaudit"


def broken_imports(source):
    broken = []
    for statement in imports_of_xaudit(source):
        try:
            exec(statement, {})
        except ImportError as error:
            broken.append(f"{statement}: {error}")
    return broken


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.relative_to(ROOT).as_posix())
def test_every_import_from_xaudit_resolves(script):
    assert broken_imports(script.read_text(encoding="utf-8")) == []


def test_a_missing_name_or_module_is_noticed_inside_a_function():
    source = """
import a_peer_that_is_not_installed
from xaudit.evaluation import metrics

def work():
    from xaudit.evaluation.metrics import auroc, no_such_metric
    import xaudit.no_such_module
"""
    missing_name, missing_module = broken_imports(source)
    assert "cannot import name 'no_such_metric'" in missing_name
    assert "No module named 'xaudit.no_such_module'" in missing_module
