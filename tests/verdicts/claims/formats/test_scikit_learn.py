import re

import numpy as np
import pandas as pd
import pytest
from helpers import cli
from sklearn.metrics import classification_report

import xaudit
from xaudit import InputError

MATRIX = np.array([[58, 0, 0], [0, 47, 7], [0, 6, 32]])
ACTUAL, PREDICTED = (np.repeat(side.ravel(), MATRIX.ravel()) for side in np.indices((3, 3)))
NAMES = ["brain tumour", "accuracy", "stage 2"]
REPORT = classification_report(ACTUAL, PREDICTED, target_names=NAMES)


def verdicts(stated):
    return [each.verdict for each in xaudit.claims(stated).results.claims]


def test_a_report_gives_its_classes_and_every_figure():
    result = xaudit.claims(REPORT)
    assert result.manifest.spec["test_set"]["counts"] == dict(zip(NAMES, [58, 54, 38], strict=True))
    claims = [(each.metric, each.where, each.stated) for each in result.results.claims]
    assert claims[3] == ("precision", {"class": "accuracy"}, "0.89")
    assert claims[9] == ("accuracy", {}, "0.91")
    assert claims[-1] == ("f1", {"average": "weighted"}, "0.91")
    assert verdicts(REPORT) == ["consistent"] * 16


@pytest.mark.parametrize(("true", "false"), [("0.87", "0.77"), ("1.00", "1.03")])
def test_a_wrong_figure_is_impossible(true, false):
    claims = xaudit.claims(REPORT.replace(true, false, 1)).results.claims
    assert false in [each.stated for each in claims if each.verdict == "impossible"]


@pytest.mark.parametrize("zero_division", [0, 1, np.nan])
@pytest.mark.parametrize(
    "labels", [[0, 1, 2, 3], [0, 1, 2, 3, 4], [1, 2], [1]], ids=["all", "absent", "some", "one"]
)
def test_classes_without_cases_or_calls_and_classes_left_out(labels, zero_division):
    actual = [*ACTUAL, 3, 3]
    predicted = [*PREDICTED, 1, 2]
    report = classification_report(
        actual, predicted, labels=labels, digits=4, zero_division=zero_division
    )
    assert set(verdicts(report)) == {"consistent"}


def test_cases_with_several_classes():
    actual, predicted = np.random.default_rng(0).integers(2, size=(2, 60, 3))
    report = classification_report(actual, predicted, digits=3, zero_division=0)
    assert verdicts(report) == ["consistent"] * 18


def test_the_report_as_a_dict_and_as_the_tables_made_of_it(tmp_path):
    report = classification_report(ACTUAL, PREDICTED, output_dict=True)
    frame = pd.DataFrame(report)
    frame.to_csv(tmp_path / "by_column.csv")
    frame.T.to_csv(tmp_path / "by_row.csv")
    frame.T.round(2).to_excel(tmp_path / "rounded.xlsx")
    for stated in (report, frame, frame.T, str(frame.T), *tmp_path.iterdir()):
        assert verdicts(stated) == ["consistent"] * 16
    report["1"]["recall"] = 0.875
    assert "impossible" in verdicts(report)


@pytest.mark.parametrize(
    "text",
    [
        REPORT.title(),
        re.sub(" +", " ", REPORT),
        re.sub(" {2,}", "\t", re.sub("(?m)^ +", "", REPORT)),
    ],
    ids=["capitals", "single spaces", "tabs"],
)
def test_a_report_as_a_paper_shows_it(text):
    assert verdicts(text) == ["consistent"] * 16


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_saved_log_with_a_report_in_it(encoding, tmp_path):
    log = f"Époque 3: loss 0.12\nReport: {REPORT}\n[[58 0 0]]\n".replace("\n", "\r\n")
    (tmp_path / "log.txt").write_bytes(log.encode(encoding))
    assert verdicts(tmp_path / "log.txt") == ["consistent"] * 16


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (REPORT * 2, "2 classification reports"),
        (REPORT.replace("stage 2", "accuracy"), "'accuracy' has two rows"),
        (REPORT.replace(" 54\n", " 55\n"), "have 151 cases, but the total is given as 150"),
        (REPORT.replace("0.87", "O.87"), "is not a name, three figures and a support"),
        (REPORT.replace(" 54\n", " 54.5\n"), "weighted cases cannot be checked"),
        (REPORT.splitlines()[0] + "\n", "no row for a class"),
    ],
    ids=["twice", "same name", "total", "letter", "weights", "empty"],
)
def test_a_damaged_report_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        xaudit.claims(text)


def test_the_command_takes_a_pasted_report(tmp_path):
    done = cli("claims", "-", "--out", tmp_path / "out", input=REPORT)
    assert done.exit_code == 0
    assert "Consistent, but not verified" in done.output
    assert "Could not be checked" not in done.output
    assert "Consistent claims" in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize("pasted", ["unprinted", "tabs", "frame", "cut short"])
def test_a_true_report_is_consistent_however_it_was_copied(pasted):
    actual = [0] * 20 + [1] * 20 + [2] * 10
    predicted = [0] * 17 + [1] * 21 + [0] * 8 + [2] * 4
    report = classification_report(actual, predicted)
    frame = pd.DataFrame(classification_report(actual, predicted, output_dict=True)).T
    text = {
        "unprinted": repr(report),
        "tabs": "\n".join("\t".join(line.split()) for line in report.splitlines()),
        "frame": str(frame),
        "cut short": "\n".join(report.splitlines()[:4]),
    }[pasted]
    verdicts = [claim.verdict for claim in xaudit.claims(text).results.claims]
    assert verdicts == ["consistent"] * (6 if pasted == "cut short" else 16)
