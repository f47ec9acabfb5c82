from xml.etree import ElementTree

from xaudit.reports.render.junit import gate_junit
from xaudit.verdicts.gate.gate import Check, Gate


def test_whatever_did_not_pass_is_a_failure():
    outcomes = ["pass", "fail", "inconclusive"]
    gate = Gate([Check(outcome=outcome, name="<a>", detail="\x1b") for outcome in outcomes])
    (suite,) = ElementTree.fromstring(gate_junit(gate))
    assert suite.get("tests") == "3"
    assert suite.get("failures") == "2"
    assert [failure.get("type") for failure in suite.iter("failure")] == ["fail", "inconclusive"]
    assert [case.get("name") for case in suite] == ["<a>"] * 3
