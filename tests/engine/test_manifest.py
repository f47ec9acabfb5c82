import pytest

from xaudit.engine.manifest import describe, describe_parameters
from xaudit.engine.spec import Spec, validated


def described(data=None, model=None, **keys):
    content = {
        "data": {"table": "t.csv", "label": "y"} | (data or {}),
        "models": {"m": model or {"recipe": "logistic"}},
    }
    return describe(validated(Spec, content | keys))


@pytest.mark.parametrize(
    "text", ["/ 2026 pilot / site A", r"/(OAS\d_\d+)/", "a/../b", "me@/there", r"\\d+\\w", "C:/5"]
)
def test_text_is_kept_whole_however_like_a_path_it_looks(text):
    spec = described(
        data={"label": text, "subject_pattern": text, "groups": [text], "labels": {text: text}},
        title=text,
        leakage={"acknowledge": {"label_leak": text}},
    )
    data = spec["data"]
    kept = [data["label"], data["subject_pattern"], *data["groups"], data["labels"][text]]
    assert {*kept, spec["title"], spec["leakage"]["acknowledge"]["label_leak"]} == {text}


@pytest.mark.parametrize(
    "folder", ["/home/me/", "../elsewhere/", "C:\\Users\\me\\", "\\\\server\\share\\", "/a@b/"]
)
def test_a_path_outside_the_specs_folder_keeps_only_its_name(folder):
    data = dict.fromkeys(("table", "image", "regions", "atlas"), f"{folder}f")
    model = dict.fromkeys(("load", "weights", "background"), f"{folder}f")
    spec = described(
        data=data | {"structures": {"a": [1]}},
        model=model | {"explainers": [f"{folder}f"]},
        cohorts={"other": {"images": {"ill": [f"{folder}f"]}}},
    )
    assert [spec["data"][key] for key in data] == ["f", "f", ["f"], "f"]
    assert [spec["models"]["m"][key] for key in (*model, "explainers")] == ["f", "f", "f", ["f"]]
    assert spec["cohorts"]["other"]["images"] == {"ill": ["f"]}


def test_a_path_within_it_and_an_import_path_are_kept():
    spec = described(data={"table": "data/t.csv"}, model={"load": "package.vendor:model"})
    assert spec["data"]["table"] == "data/t.csv"
    assert spec["models"]["m"]["load"] == "package.vendor:model"


@pytest.mark.parametrize("before", ["", "resnet18@", "sqlite://"])
@pytest.mark.parametrize(
    "folder", ["/gpfs/j doe/", "../", "a/../../", "C:\\Users\\me\\", "\\\\srv\\me\\", "//srv/me/"]
)
def test_a_parameter_that_is_a_path_keeps_only_its_name(before, folder):
    assert describe_parameters({"p": [f"{before}{folder}w.pt"]}) == {"p": [f"{before}w.pt"]}


@pytest.mark.parametrize(
    "text", ["/(a|b)/c", "/ a / b", "net@untrained", "net@weights/w.pt", "a/b"]
)
def test_any_other_parameter_is_kept_whole(text):
    assert describe_parameters(text) == text
