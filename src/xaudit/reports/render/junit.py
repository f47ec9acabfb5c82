"""A gate as JUnit XML, which CI systems show as tests."""

from functools import partial
from xml.etree.ElementTree import Element, SubElement, tostring

from xaudit.record.outputs import Output, is_sealed, sealed
from xaudit.verdicts.gate.gate import Gate
from xaudit.verdicts.wording import printable

JUNIT = Output("a gate's JUnit file", partial(is_sealed, command="gate"))


def gate_junit(gate: Gate) -> bytes:
    """Whatever did not pass is a failure, since a skipped test would leave the build green."""
    failures = [check for check in gate.checks if check.outcome != "pass"]
    root = Element("testsuites")
    suite = SubElement(
        root,
        "testsuite",
        name="xaudit",
        tests=str(len(gate.checks)),
        failures=str(len(failures)),
        errors="0",
    )
    for check in gate.checks:
        detail = printable(check.detail)
        case = SubElement(suite, "testcase", classname="xaudit.gate", name=printable(check.name))
        if check.outcome != "pass":
            SubElement(case, "failure", type=check.outcome, message=detail)
        SubElement(case, "system-out").text = detail
    return sealed(tostring(root, encoding="utf-8", xml_declaration=True), "gate")
