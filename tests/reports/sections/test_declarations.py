import pytest

from xaudit import InputError
from xaudit.reports.sections.declarations import Declarations

KNOWN = ["ethics", "funding"]


def test_blank_entries_count_as_absent():
    given = {"ethics": " ", "funding": "None.", "not_applicable": {"ethics": ""}}
    assert Declarations.checked(given, KNOWN) == Declarations({"funding": "None."}, {})


@pytest.mark.parametrize(
    "given", [{"ethics": 1}, {"not_applicable": "ethics"}, {"not_applicable": {"ethics": True}}]
)
def test_what_is_not_text_is_refused(given):
    with pytest.raises(InputError, match="Each declaration is text"):
        Declarations.checked(given, KNOWN)
