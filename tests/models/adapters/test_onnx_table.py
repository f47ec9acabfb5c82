import sys

import numpy as np
import pytest
from model_files import as_in_a_csv, assert_audited_as_built, loaded, patients, scores_of
from model_helpers import install_only
from scipy.special import expit, softmax
from skl2onnx import to_onnx
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC

from xaudit.errors import InputError

TABLE, LABELS = patients()
NUMBERS = TABLE[["age", "memory score"]]
MATRIX = NUMBERS.to_numpy(np.float32)
NAMES = np.array(["well", "ill"])[LABELS]


def exported(model, example, folder, **options):
    graph = to_onnx(model, example[:1], options=options or None)
    (folder / "m.onnx").write_bytes(graph.SerializeToString())
    return folder / "m.onnx"


def test_a_pipeline_with_an_input_for_each_column_is_audited_without_torch(tmp_path, monkeypatch):
    table = as_in_a_csv(TABLE).astype({"apoe": object})
    encode = make_column_transformer(
        (StandardScaler(), ["age", "memory score"]),
        (OneHotEncoder(), ["apoe"]),
        ("passthrough", ["site"]),
    )
    model = make_pipeline(encode, LogisticRegression()).fit(table, LABELS)
    file = exported(model, table, tmp_path)
    install_only(monkeypatch, "onnx", "onnxruntime")
    monkeypatch.setitem(sys.modules, "xaudit.models.nn.network", None)
    result = assert_audited_as_built(
        tmp_path, file, table.iloc[:, ::-1], LABELS, model.predict_proba(table)
    )
    assert "features_by_position" not in [flag.kind for flag in result.flags]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("zipmap", [True, False])
@pytest.mark.parametrize(
    "model",
    [
        LogisticRegression(),
        RandomForestClassifier(3),
        GradientBoostingClassifier(n_estimators=3),
        MLPClassifier(3, max_iter=5),
        CalibratedClassifierCV(LinearSVC(), cv=2),
    ],
    ids=lambda model: type(model).__name__,
)
def test_the_file_names_its_classes(model, zipmap, tmp_path):
    file = exported(model.fit(MATRIX, NAMES), MATRIX, tmp_path, zipmap=zipmap)
    scores = scores_of(file, NUMBERS, classes=("well", "ill"))
    assert scores == pytest.approx(model.predict_proba(MATRIX)[:, ::-1], abs=1e-4)


def test_classes_that_contradict_it_are_refused(tmp_path):
    file = exported(LogisticRegression().fit(MATRIX, NAMES), MATRIX, tmp_path)
    with pytest.raises(InputError, match="contradicts its own order"):
        loaded(file, NUMBERS, classes=("well", "ill"), stated=["well", "ill"])


def test_it_may_take_doubles(tmp_path):
    model = LogisticRegression().fit(NUMBERS.to_numpy(), LABELS)
    file = exported(model, NUMBERS.to_numpy(), tmp_path, zipmap=False)
    audited, inputs = loaded(file, NUMBERS)
    assert audited.predict(inputs) == pytest.approx(
        model.predict_proba(NUMBERS.to_numpy()), abs=1e-9
    )
    assert audited.by_position


@pytest.mark.parametrize(
    "labels", [LABELS, NAMES, LABELS + (MATRIX[:, 0] > 0.5)], ids=["01", "words", "three"]
)
@pytest.mark.parametrize(
    "svm", [SVC(), SVC(C=0.01), LinearSVC(), SGDClassifier(random_state=0)], ids=str
)
def test_margins_are_read_as_margins_and_the_right_way_round(svm, labels, tmp_path):
    margins = svm.fit(MATRIX, labels).decision_function(MATRIX)
    classes = tuple(map(str, svm.classes_))
    model, inputs = loaded(exported(svm, MATRIX, tmp_path), NUMBERS, classes=classes)
    if margins.ndim == 1:
        expected = expit(np.column_stack([-margins, margins]))
    else:
        expected = softmax(margins, axis=1)
    assert model.predict(inputs) == pytest.approx(expected, abs=1e-4)
    assert model.margins


def test_fractions_are_not_rounded_to_fit_an_input_of_whole_numbers(tmp_path):
    counts = MATRIX.round().astype(np.int64)
    file = exported(LogisticRegression().fit(counts, LABELS), counts, tmp_path)
    with pytest.raises(InputError, match="takes whole numbers, but column 'age' has fractions"):
        loaded(file, NUMBERS)
