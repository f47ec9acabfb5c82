from csv import QUOTE_NONNUMERIC

import numpy as np
import pandas as pd
import pytest
from helpers import cli, risks
from sklearn.metrics import roc_auc_score

import xaudit
from xaudit import InputError

TABLE = risks(100).round(3)
AUROC = roc_auc_score(TABLE["y"], TABLE["risk"])
CSV = TABLE.to_csv(index=False)

FILES = {
    "write.table": TABLE.to_csv(sep=" ", index=False, quoting=QUOTE_NONNUMERIC),
    "with row names": TABLE.rename(index=str).to_csv(
        sep=" ", index_label=False, quoting=QUOTE_NONNUMERIC
    ),
    "write.csv2": TABLE.to_csv(sep=";", decimal=","),
    "full-width digits": CSV.translate(str.maketrans("0123456789", "０１２３４５６７８９")),
    "a title": f"Model 2\n\n{CSV}",
}


def auroc(*arguments, **options):
    return xaudit.score(*arguments, resamples=200, **options).finding("auroc").value


@pytest.mark.parametrize("name", FILES)
def test_predictions_as_people_save_them(tmp_path, name):
    (tmp_path / "p.txt").write_text(FILES[name], encoding="utf-8")
    assert auroc(tmp_path / "p.txt", "risk", label="y") == pytest.approx(AUROC)


@pytest.mark.parametrize("as_given", [np.asarray, pd.DataFrame, lambda one: one.values.tolist()])
def test_scores_and_labels_may_have_the_shape_n_by_1(as_given):
    assert auroc(as_given(TABLE[["y"]]), as_given(TABLE[["risk"]])) == pytest.approx(AUROC)


def test_rounded_probabilities_of_many_classes_are_taken_unless_one_is_left_out():
    rng = np.random.default_rng(0)
    labels = np.arange(300) % 10
    probabilities = rng.dirichlet(np.ones(10), 300).round(2)
    assert np.abs(probabilities.sum(axis=1) - 1).max() > 0.02
    expected = np.mean([roc_auc_score(labels == k, probabilities[:, k]) for k in range(10)])
    assert auroc(labels, probabilities) == pytest.approx(expected)
    with pytest.raises(InputError, match="Is a class left out"):
        auroc(labels, np.tile([0.1] * 9 + [0.06], (300, 1)))


def test_the_command_asks_about_codes_and_takes_the_answer(tmp_path):
    table = TABLE.assign(возраст=[*range(40, 90)] * 2)
    table.loc[:4, "возраст"] = -99
    table.to_csv(tmp_path / "p.csv", index=False, encoding="cp1251")
    command = [
        "score",
        tmp_path / "p.csv",
        "--label",
        "y",
        "--score",
        "risk",
        "--encoding",
        "cp1251",
    ]
    command += ["--group", "возраст", "--missing", "-4", "--out", tmp_path / "run"]
    asked = cli(*command)
    assert asked.exit_code == 2 and "[-99]" in asked.output
    assert cli(*command, "--missing", "возраст=-99").exit_code == 0
    assert xaudit.load(tmp_path / "run").finding("auroc").value == pytest.approx(AUROC)
