"""The fixture `xaudit_gate`. Nothing heavy is imported until a test uses it."""

from collections.abc import Callable
from pathlib import Path

import pytest

import xaudit


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--xaudit-update", action="store_true", help="Accept each audit as its test's new baseline."
    )


@pytest.fixture
def xaudit_gate(request: pytest.FixtureRequest) -> Callable[..., "xaudit.Result"]:
    """`xaudit_gate(result or spec, baseline)` fails unless the gate passes.

    Paths start at the test's folder.
    """

    def check(
        audit: "xaudit.Result | str | Path", baseline: str | Path | None = None
    ) -> "xaudit.Result":
        __tracebackhide__ = True
        here = request.path.parent
        result = xaudit.run(here / audit) if isinstance(audit, str | Path) else audit
        if baseline is None:
            outcome = xaudit.gate(result)
        elif request.config.getoption("--xaudit-update"):
            outcome = xaudit.accept(result, here / baseline)
        elif (here / baseline).exists():
            outcome = xaudit.gate(result, here / baseline)
        else:
            message = f"There is no baseline {here / baseline}. Make it with --xaudit-update."
            pytest.fail(message, pytrace=False)
        if not outcome.passed:
            pytest.fail(repr(outcome), pytrace=False)
        return result

    return check
