import json
import pickle
import sys

import pytest
from PIL import Image
from vendors_models import LABELS, assert_explained, assert_scores, loaded, pictures

from xaudit.errors import InputError
from xaudit.models.adapters import pickling
from xaudit.models.nn.seeding import seeded

NAMES = ("ill", "well")


@pytest.fixture
def transformers():
    import transformers

    return transformers


@pytest.fixture
def scans(tmp_path):
    return pictures(tmp_path, (40, 52))


def vit(transformers, **keys):
    sizes = {
        "hidden_size": 16,
        "intermediate_size": 16,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
    }
    config = transformers.ViTConfig(
        image_size=32, patch_size=8, initializer_range=0.3, **sizes, **keys
    )
    with seeded(0):
        model = transformers.ViTForImageClassification(config).eval()
    return model, transformers.ViTImageProcessor(size={"height": 32, "width": 32})


def resnet(transformers, **keys):
    """Its processor resizes the shorter side, and then crops."""
    config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[16], depths=[1], **keys)
    with seeded(0):
        model = transformers.ResNetForImageClassification(config).eval()
    return model, transformers.ConvNextImageProcessor(size={"shortest_edge": 32}, crop_pct=0.8)


def saved(folder, model, processor):
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder


def direct_call(model, processor, scans):
    batch = processor([Image.open(scan).convert("RGB") for scan in scans], return_tensors="pt")
    return model(**batch).logits.softmax(dim=1).detach()


@pytest.mark.parametrize("build", [vit, resnet])
def test_a_folder_is_run_with_its_processor_and_its_class_names(
    build, transformers, scans, tmp_path
):
    model, processor = build(transformers, id2label={0: "well", 1: "ill"})
    folder = saved(tmp_path / "classifier", model, processor)
    assert_scores(direct_call(model, processor, scans).flip(1), folder, scans, names=NAMES)
    labels = [NAMES[label] for label in LABELS]
    assert_explained("grad-cam", str(folder), scans, labels, positive="ill")


def test_from_python_as_a_pipeline_or_as_a_model(transformers, scans, tmp_path):
    model, processor = vit(transformers)
    expected = direct_call(model, processor, scans)
    pipeline = transformers.pipeline("image-classification", model, image_processor=processor)
    assert_scores(expected, pipeline, scans)

    opened = type(model).from_pretrained(saved(tmp_path / "vit", model, processor))
    assert_scores(expected, opened, scans)
    assert loaded(opened, scans)[0].set_up.assumed  # it may have been tuned since
    assert loaded(model, scans)[0].view.size == (32, 32)


def test_a_key_of_image_leaves_the_processors_normalisation(transformers, scans, tmp_path):
    folder = saved(tmp_path / "vit", *vit(transformers))
    view = loaded(folder, scans, image={"interpolation": "nearest"})[0].view
    assert (view.size, view.mean, view.interpolation) == ((32, 32), [0.5] * 3, "nearest")


def test_a_multi_label_model_goes_through_sigmoids(transformers, scans, tmp_path):
    kind = {"problem_type": "multi_label_classification"}
    model, processor = vit(transformers, id2label={0: "well", 1: "ill"}, **kind)
    pipeline = transformers.pipeline("image-classification", model, image_processor=processor)
    answers = pipeline([Image.open(scan) for scan in scans])
    risks = [each["score"] for answer in answers for each in answer if each["label"] == "ill"]
    expected = [[1 - risk, risk] for risk in risks]
    folder = saved(tmp_path / "vit", model, processor)
    assert_scores(expected, folder, scans, names=("well", "ill"))
    assert_scores(expected, folder, scans, output_key="ill")
    with pytest.raises(InputError, match="a label of its own"):
        loaded(vit(transformers, **kind)[0], scans)


def test_numbered_labels_name_no_class(transformers, scans, tmp_path):
    with pytest.raises(InputError, match="does not say which class"):
        loaded(saved(tmp_path / "vit", *vit(transformers)), scans, names=NAMES)


def test_a_folder_without_a_trained_head_is_refused(transformers, scans, tmp_path):
    model, processor = vit(transformers)
    with pytest.raises(InputError, match=r"no weights for 'classifier\.bias'"):
        loaded(saved(tmp_path / "base", model.vit, processor), scans)


def test_a_folder_that_a_subclass_saved_is_refused(transformers, scans, tmp_path):
    model, processor = vit(transformers)
    model.__class__ = type("WithOwnPooling", (type(model),), {})
    with pytest.raises(InputError, match="saved by the class 'WithOwnPooling'"):
        loaded(saved(tmp_path / "vit", model, processor), scans)


OWN_CODE = """
from transformers import ViTForImageClassification

class Opposite(ViTForImageClassification):
    def forward(self, pixel_values):
        return -super().forward(pixel_values).logits
"""


def test_its_own_code_needs_consent_and_must_lie_in_the_folder(
    transformers, scans, tmp_path, monkeypatch
):
    monkeypatch.setattr(
        transformers.dynamic_module_utils, "HF_MODULES_CACHE", str(tmp_path / "cache")
    )
    model, processor = vit(transformers)
    folder = saved(tmp_path / "own", model, processor)
    (folder / "opposite.py").write_text(OWN_CODE)

    def name_its_class(name):
        config = json.loads((folder / "config.json").read_text())
        config["auto_map"] = {"AutoModelForImageClassification": name}
        (folder / "config.json").write_text(json.dumps(config))

    name_its_class("opposite.Opposite")
    with pytest.raises(InputError, match=r"code of its own.*allow_pickle"):
        loaded(folder, scans)
    assert_scores(direct_call(model, processor, scans).flip(1), folder, scans, allow_pickle=True)
    packed = pickling.dumps(loaded(folder, scans, allow_pickle=True)[0])
    for name in [name for name in sys.modules if name.startswith("transformers_modules")]:
        monkeypatch.setitem(sys.modules, name, None)  # as on a worker
    assert type(pickle.loads(packed).native).__name__ == "Opposite"

    name_its_class("vendor/code--opposite.Opposite")
    with pytest.raises(InputError, match="from the repository 'vendor/code'"):
        loaded(folder, scans, allow_pickle=True)
