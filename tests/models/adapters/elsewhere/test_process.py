import os
import pickle
import sys
from pathlib import Path

import joblib
import numpy as np
import pytest
import torch
import vendors
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import xaudit
from xaudit.errors import InputError, ModelError
from xaudit.models.adapters.elsewhere.process import Process

SPEC = """
[data]
table = "t.csv"
label = "label"
[evaluation]
resamples = 200
[explanations]
cases = 10
[models.vendor]
python = {python!r}
{keys}
"""


def write_spec(folder, table, keys):
    table.to_csv(folder / "t.csv", index=False)
    (folder / "audit.toml").write_text(SPEC.format(python=sys.executable, keys=keys))
    return folder / "audit.toml"


def test_a_pipeline_with_categories_blanks_and_its_own_threshold(tmp_path, patients):
    table, labels = patients
    table = table.assign(sex=["F", "M", "F", None] * 15)
    encode = make_column_transformer((OneHotEncoder(), ["sex"]), remainder="passthrough")
    model = FixedThresholdClassifier(make_pipeline(encode, LogisticRegression()), threshold=0.2)
    joblib.dump(model.fit(table, labels), tmp_path / "m.joblib")
    spec = write_spec(tmp_path, table.iloc[:, ::-1].assign(label=labels), 'load = "m.joblib"')
    with pytest.raises(InputError, match="allow_pickle"):
        xaudit.run(spec)

    spec.write_text(spec.read_text() + "allow_pickle = true\nexplainers = []")
    result = xaudit.run(spec, cache=False)
    assert vendors.scores(result) == pytest.approx(model.predict_proba(table)[:, 1], abs=1e-9)
    assert result.finding("accuracy").value == pytest.approx(
        (model.predict(table) == labels).mean()
    )
    assert "another environment: Python 3" in result.to_html()


def test_one_process_serves_the_whole_audit_and_its_modules_are_hashed(tmp_path, patients):
    table, labels = patients
    (tmp_path / "weights.py").write_text("SLOPE = 2")
    (tmp_path / "vendor.py").write_text(
        "import os, sys, numpy as np\n"
        "assert 'xaudit' not in sys.modules\n"
        f"open({str(tmp_path / 'starts')!r}, 'a').write(f'{{os.getpid()}} ')\n"
        "def model(table):\n"
        "    from weights import SLOPE\n"
        "    print('chatter')\n"
        "    return (1 / (1 + np.exp(-SLOPE * table.memory))).sort_values()\n"
    )
    spec = write_spec(tmp_path, table.assign(label=labels), 'load = "vendor:model"')
    result = xaudit.run(spec, tmp_path / "run", cache=False)
    assert vendors.scores(result) == pytest.approx(1 / (1 + np.exp(-2 * table.memory)))
    assert result.finding("importance", explainer="shap", feature="age").value == pytest.approx(0)
    (pid,) = (tmp_path / "starts").read_text().split()
    assert int(pid) != os.getpid()

    assert xaudit.verify(tmp_path / "run", spec=spec).verified
    (tmp_path / "weights.py").write_text("SLOPE = 3")
    assert not xaudit.verify(tmp_path / "run", spec=spec).verified


def test_a_network_and_its_preprocessing_both_run_there(tmp_path):
    (tmp_path / "steps.py").write_text(
        "import numpy as np\nfrom PIL import Image\n"
        "def prepare(path):\n"
        "    return np.asarray(Image.open(path).resize((16, 16))).transpose(2, 0, 1) / 99\n"
    )
    steps = {}
    exec((tmp_path / "steps.py").read_text(), steps)
    model, table = vendors.built_with(vendors.write_pictures(tmp_path, cases=6), steps["prepare"])
    torch.save(model, tmp_path / "m.pt")
    keys = 'load = "m.pt"\nallow_pickle = true\npreprocess = "steps:prepare"\nexplainers = []'
    spec = write_spec(tmp_path, table.drop(columns="vendor"), keys)
    spec.write_text(spec.read_text().replace("[evaluation]", 'image = "path"\n[evaluation]'))
    assert vendors.scores(xaudit.run(spec, cache=False)) == pytest.approx(table.vendor, abs=1e-5)


def test_a_copy_starts_its_own_process_and_each_ends_with_its_owner(tmp_path):
    (tmp_path / "vendor.py").write_text("import os\nmodel = lambda table: os.getpid()")
    process = Process(sys.executable, tmp_path, None, "vendor:model")
    copy = pickle.loads(pickle.dumps(process))
    pids = {process.ask("score", [None]), copy.ask("score", [None])}
    assert len(pids) == 2
    del process, copy
    for pid in pids:
        with pytest.raises(ProcessLookupError):
            os.kill(pid, 0)


@pytest.mark.parametrize(
    ("name", "message"), [("absent:model", "No module named 'absent'"), ("os:_exit", "status 3")]
)
def test_a_process_that_fails_says_why(name, message):
    with pytest.raises(ModelError, match=message):
        Process(sys.executable, Path(), None, name).ask("score", [3])
