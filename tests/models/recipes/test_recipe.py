import subprocess
import sys

import pytest
from model_helpers import TINY, install_only
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from xaudit.errors import InputError
from xaudit.extras import EXTRA_WITH, MissingExtra
from xaudit.models.frameworks import HXAI, FusionAD
from xaudit.models.recipes.recipe import RECIPES, describe_recipe, make_recipe
from xaudit.models.spec import ModelSpec

PRETRAINED = "torch, timm, huggingface_hub, safetensors"
NEEDED = {
    "logistic": "",
    "random-forest": "",
    "xgboost": "xgboost",
    "hxai": f"{PRETRAINED}, xgboost",
    "xai-bionet": PRETRAINED,
    "xai-bionet-vgg": PRETRAINED,
    "xai-bionet-mobilenet": PRETRAINED,
    "xai-bionet-lstm": "torch",
    "densenet-hybrid": f"{PRETRAINED}, xgboost",
    "dgg-xnet": PRETRAINED,
    "fusion-ad": "interpret, torch",
    "ebm": "interpret",
    "tabtransformer": "torch",
    "tabnet": "torch",
}


@pytest.mark.parametrize("name", RECIPES)
def test_a_recipe_names_exactly_the_libraries_that_it_needs(name, monkeypatch):
    install_only(monkeypatch, *NEEDED[name].split(", "))
    make_recipe(ModelSpec(recipe=name))
    if NEEDED[name]:
        install_only(monkeypatch)
        with pytest.raises(MissingExtra, match=f"^the recipe '{name}' needs {NEEDED[name]}, which"):
            make_recipe(ModelSpec(recipe=name))


@pytest.mark.parametrize(
    ("keys", "needed"),
    [
        ({"recipe": "fusion-ad", "params": {"members": ["ebm"]}}, "interpret"),
        ({"recipe": "hxai", "params": {"backbone": "vgg16@w.pth"}}, "torch, timm, xgboost"),
        ({"recipe": HXAI("vgg16@w.safetensors")}, "torch, timm, safetensors, xgboost"),
        ({"recipe": make_pipeline(HXAI(TINY))}, "torch, timm, xgboost"),
    ],
)
def test_those_libraries_follow_its_parameters(keys, needed, monkeypatch):
    install_only(monkeypatch)
    with pytest.raises(MissingExtra, match=f" needs {needed}, which"):
        make_recipe(ModelSpec(**keys))


def test_and_every_value_that_tuning_could_choose(monkeypatch):
    install_only(monkeypatch, "interpret")
    with pytest.raises(MissingExtra, match=" needs torch, which"):
        make_recipe(ModelSpec(recipe="ebm", tune={"members": [["ebm"], ["tabnet"]]}))


def test_the_table_recipes_import_no_extra_and_the_ebm_only_interpret():
    program = f"""
import sys
from xaudit.fixtures.dementia import dementia_cohort
from xaudit.models.adapters.load import load_model
from xaudit.models.recipes.recipe import RECIPES

table = dementia_cohort(60)
X = table[["age", "sex"]]
quick = {{"ebm": {{"outer_bags": 1, "interactions": 0, "max_rounds": 5}}}}
for recipe in RECIPES["logistic"](), RECIPES["random-forest"](), RECIPES["ebm"](search=quick):
    recipe.fit(X, table["diagnosis"]).predict_proba(X)
    print([library for library in {list(EXTRA_WITH)} if library in sys.modules])
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.splitlines() == ["[]", "[]", "['interpret']"], done.stderr


@pytest.mark.parametrize(
    ("keys", "description"),
    [
        (
            {"recipe": "logistic", "tune": {"C": [1, 2]}},
            "LogisticRegression(max_iter=2000), with C tuned inside each fold, "
            "after one-hot encoding and median imputation and scaling",
        ),
        (
            {"recipe": SVC(C=3)},
            "SVC(C=3), calibrated to give probabilities, "
            "after one-hot encoding and median imputation",
        ),
        (
            {"recipe": HXAI("vgg16@/home/someone/w.pth")},
            "HXAI(backbone='vgg16@w.pth'), after HXAI: a middle slice through ResNet-50, "
            "with clinical columns, under a stack of four classifiers",
        ),
        (
            {"recipe": FusionAD},
            "FusionAD(), after FUSION-AD: an Explainable Boosting Machine and a TabTransformer, "
            "joined by convex weights",
        ),
        ({"recipe": "ebm"}, "FusionAD(members=('ebm',))"),
    ],
)
def test_the_record_describes_a_recipe(keys, description):
    spec = ModelSpec(**keys)
    assert describe_recipe(make_recipe(spec), spec) == description


@pytest.mark.parametrize(
    ("params", "message"),
    [({"member": 1}, "Did you mean 'members'"), ({"members": 3}, "wrong kind")],
)
def test_a_bad_parameter_is_refused(params, message):
    with pytest.raises(InputError, match=message):
        make_recipe(ModelSpec(recipe="fusion-ad", params=params))
