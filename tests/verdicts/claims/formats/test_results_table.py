import pytest
from helpers import cli

import xaudit
from xaudit import InputError


def read(text, **test_set):
    claims = xaudit.claims(text, test_set=test_set).results.claims
    return [(each.model, each.metric, *each.where.values(), each.stated) for each in claims]


def verdicts(text, **test_set):
    return [each.verdict for each in xaudit.claims(text, test_set=test_set).results.claims]


@pytest.mark.parametrize(
    "text",
    [
        "Model,Accuracy,Sens.\nVGG,0.90,0.80\nSVM,0.70,-\n",
        "Method\tAccuracy\tSensitivity (Recall)\nVGG\t0.90\t0.80\nSVM\t0.70\tN/A\n",
        "| Model | Acc | TPR |\n|---|:-:|--:|\n| VGG | **0.90** | 0.80 |\n| SVM | 0.70 | |\n",
        "Metric,VGG,SVM\nAccuracy,0.90,0.70\nRecall,0.80,\n",
        "model,metric,value\nVGG,accuracy,0.90\nVGG,recall,0.80\nSVM,accuracy,0.70\n",
        "Model,Accuracy (95% CI),Recall\nVGG,0.90 (0.8–0.95),0.80 [0.7; 0.9]\nSVM,0.70*,\n",
    ],
)
def test_one_table_in_several_layouts(text):
    expected = [("VGG", "accuracy", "0.90"), ("VGG", "recall", "0.80"), ("SVM", "accuracy", "0.70")]
    assert read(text) == expected


@pytest.mark.parametrize(
    ("heading", "cell", "claim"),
    [
        ("Accuracy (%)", "91.30", ("accuracy", "91.30%")),
        ("Accuracy", "91.3", ("accuracy", "91.3%")),
        ("Accuracy (%)", "0.91", ("accuracy", "0.91")),
        ("Accuracy", "91,3 %", ("accuracy", "91,3 %")),
        ("Accuracy", "0.91 (0.02)", ("accuracy", "0.91 ± 0.02")),
        ("Accuracy", "91.3 ± 1.2", ("accuracy", "91.3 ± 1.2%")),
        ("Accuracy", "45/50 (90.0%)", ("accuracy", "45/50")),
        ("Accuracy", "0.9133000000000001", ("accuracy", "0.9133")),
        ("Macro F1-score", "0.9", ("f1", "macro", "0.9")),
        ("F1 (weighted)", "0.9", ("f1", "weighted", "0.9")),
        ("precision_micro", "0.9", ("precision", "micro", "0.9")),
        ("Average precision", "0.9", ("average_precision", "0.9")),
        ("Cohen's kappa", "-0.1", ("kappa", "-0.1")),
        ("Weighted kappa", "0.9", ("weighted_kappa", "0.9")),
        ("Time", "12.5", ("time", "12.5")),
    ],
)
def test_a_figure_keeps_its_digits_and_gets_its_unit(heading, cell, claim):
    assert read(f"Model;AUC;{heading}\nVGG;0.95;{cell}\n")[1] == ("VGG", *claim)


def test_rows_of_classes_give_the_test_set():
    text = (
        "Model,Class,Precision,Recall,Support\n"
        "VGG,AD,0.80,0.80,10\n,CN,0.90,0.90,20\n,Macro avg,0.85,0.85,30\n"
        "SVM,AD,1.00,0.80,10\n,CN,0.91,0.90,20\n"
    )
    assert read(text)[3:5] == [
        ("VGG", "recall", "CN", "0.90"),
        ("VGG", "precision", "macro", "0.85"),
    ]
    assert verdicts(text)[:6] == ["consistent"] * 6
    assert "impossible" in verdicts(text)[6:]  # two cases of CN were called AD


def test_rows_are_classes_only_where_something_says_so():
    text = "Name,Recall\nAD,0.85\nCN,0.95\n"
    assert read(text)[0] == ("AD", "recall", "0.85")
    assert read(text, counts={"AD": 10, "CN": 20})[0] == (None, "recall", "AD", "0.85")


@pytest.mark.parametrize(
    "text",
    [
        "Model,Accuracy,n\nVGG,0.90,10\nVGG,0.80,10\n",
        "Model,Fold,Accuracy,n\nVGG,1,0.90,10\nVGG,2,0.80,10\n",
        "Model,Accuracy,Split,n\nVGG,0.90,test,10\nVGG,0.85,train,20\n",
    ],
)
def test_two_rows_are_never_taken_for_one_matrix(text):
    assert verdicts(text) == ["consistent"] * 2


def test_subgroups_are_not_classes():
    text = "Group,Sensitivity,Specificity,Support\nmale,0.90,0.80,100\nfemale,0.80,0.70,200\n"
    assert verdicts(text) == ["consistent"] * 4


def test_a_repeated_row_keeps_its_figures_together():
    text = "Model,Accuracy,Recall\nVGG,0.9,\nVGG,0.8,0.7\n"
    assert [claim[0] for claim in read(text)] == ["VGG", "VGG (2)", "VGG (2)"]


@pytest.mark.parametrize("text", ["Accuracy,0.85\nRecall,0.8\n", "Accuracy: 0.85\nRecall: 0.8\n"])
def test_a_list_without_a_header_keeps_its_first_line(text):
    assert read(text) == [(None, "accuracy", "0.85"), (None, "recall", "0.8")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("age,sex\n70,f\n", "needs measures such as accuracy"),
        ("Model,Accuracy\nVGG,good\n", "'good', under 'Accuracy', is not one figure"),
        ("Stage,Precision,n\nI,0.9,10\nII,0.8,20\n", "Head the column 'Stage' with `class`"),
        ("Model,Accuracy\nVGG,-\n", "holds no figure"),
        ("Model,Recall,Recall\nVGG,0.9,0.8\n", "has 'Recall' twice"),
        ("Class,Recall,n\nAD,0.9,10\nCN,0.9,10\nAD,0.9,20\n", "10 cases in one row and 20"),
        ("Class,Recall,n\nAD,0.9,10\nCN,0.9,10\nTotal,0.9,30\n", "total is given as 30"),
    ],
)
def test_an_unclear_table_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        xaudit.claims(text)


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ([], 0),
        (["--cases", "2"], 1),
        (["--cases", "20"], 0),
        (["--count", "AD=10", "--count", "CN=10", "--positive", "AD"], 0),
        (["--count", "AD=4", "--count", "CN=16", "--positive", "AD"], 1),
        (["--count", "AD"], 2),
    ],
)
def test_the_command_is_told_the_cases_that_a_table_leaves_out(options, status, tmp_path):
    (tmp_path / "table.csv").write_text("Model,Accuracy,Recall\nVGG,85%,80%\n")
    done = cli("claims", tmp_path / "table.csv", "--out", tmp_path / "out", *options)
    assert done.exit_code == status
