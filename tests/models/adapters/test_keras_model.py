import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.special import expit
from vendors_models import assert_explained, assert_scores, loaded, pictures

from xaudit.errors import InputError
from xaudit.models.adapters import keras_model, objects

SHAPE = (16, 12, 3)
TABLE = pd.DataFrame(np.random.default_rng(0).normal(size=(10, 3)), columns=["age", "mmse", "tau"])


@pytest.fixture
def keras():
    keras = keras_model.import_keras()
    keras.utils.set_random_seed(0)
    return keras


def cnn(keras, *first):
    """A frozen base inside a model, as after transfer learning."""
    layers = keras.layers
    base = keras.Sequential(
        [
            keras.Input(SHAPE),
            layers.Conv2D(8, 3),
            layers.BatchNormalization(),
            layers.ReLU(name="relu"),
        ],
        name="base",
    )
    base.trainable = False
    top = [layers.GlobalAveragePooling2D(), layers.Dropout(0.5), layers.Dense(2, "softmax")]
    return keras.Sequential([keras.Input(SHAPE), *first, base, *top])


def pixels_of(scans):
    return np.stack([np.asarray(Image.open(scan), np.float32) for scan in scans])


def both_classes(risks):
    return np.column_stack([1 - risks, risks])


@pytest.mark.parametrize("name", ["m.keras", "m.h5"])
def test_a_file_is_scored_on_the_pixels_that_it_takes(name, keras, tmp_path):
    model = cnn(keras, keras.layers.Rescaling(1 / 255), keras.layers.RandomFlip())
    model.save(tmp_path / name)
    scans = pictures(tmp_path, SHAPE)
    assert_scores(model.predict_on_batch(pixels_of(scans)), tmp_path / name, scans)


def test_a_model_from_python_is_explained_and_left_as_it_was(keras, tmp_path):
    model = cnn(keras)
    before = model.get_weights()
    scans = pictures(tmp_path, SHAPE)
    assert_scores(model.predict_on_batch(pixels_of(scans) / 255), model, scans)
    result = assert_explained("grad-cam", model, scans)
    assert result.finding("randomisation", explainer="grad-cam").status == "ok"
    np.testing.assert_equal(model.get_weights(), before)


def test_a_users_explainer_gets_the_keras_model_with_its_weights_scrambled(keras, tmp_path):
    model = cnn(keras)

    def first_filter(given, images, targets):
        return (
            given.get_layer("base")(images)
            .sum(-1)
            .detach()
            .numpy()
            .repeat(2, 1)
            .repeat(2, 2)[:, :16, :12]
        )

    scans = pictures(tmp_path, SHAPE)
    result = assert_explained("first_filter", model, scans, explainers=first_filter)
    assert result.finding("randomisation", explainer="first_filter").value < 0.9


def test_a_model_without_gradients_is_still_scored_and_explained(keras, tmp_path, monkeypatch):
    """As on TensorFlow or JAX, where it is no torch module."""
    monkeypatch.setattr(objects, "is_instance_of", lambda *_: False)
    model = cnn(keras)
    scans = pictures(tmp_path, SHAPE)
    assert_scores(model.predict_on_batch(pixels_of(scans) / 255), model, scans)
    assert_explained("occlusion", model, scans)


@pytest.mark.parametrize("shape", [(3,), (3, 1)])
def test_a_model_of_a_table(shape, keras, tmp_path):
    scaling = keras.layers.Normalization(axis=None, mean=0.5, variance=4)
    head = keras.layers.Dense(1, "sigmoid")
    model = keras.Sequential([keras.Input(shape), scaling, keras.layers.Flatten(), head])
    model.save(tmp_path / "m.keras")
    risks = model.predict_on_batch(TABLE.to_numpy().reshape(-1, *shape))
    assert_scores(both_classes(risks), tmp_path / "m.keras", table=TABLE)
    assert_explained("shap", tmp_path / "m.keras", TABLE)


@pytest.mark.parametrize("structure", [list, dict])
def test_an_input_for_each_column_is_matched_by_name(structure, keras, tmp_path):
    inputs = {name: keras.Input((1,), name=name) for name in ("tau", "age")}
    risk = keras.layers.Dense(1, "sigmoid")(keras.layers.Concatenate()(list(inputs.values())))
    model = keras.Model(inputs if structure is dict else list(inputs.values()), risk)
    model.save(tmp_path / "m.keras")
    kernel, bias = model.get_weights()
    risks = expit(TABLE[["tau", "age"]].to_numpy() @ kernel + bias)
    assert_scores(both_classes(risks), tmp_path / "m.keras", table=TABLE)


def test_a_table_and_a_grey_scan_by_name_and_a_layer_of_its_own(keras, tmp_path):
    class Doubled(keras.layers.Layer):
        def call(self, values):
            return 2 * values

    inputs = {"scan": keras.Input((16, 12), name="scan"), "chart": keras.Input((3,), name="chart")}
    joined = keras.layers.Concatenate()([keras.layers.Flatten()(inputs["scan"]), inputs["chart"]])
    model = keras.Model(inputs, keras.layers.Dense(2, "softmax")(Doubled()(joined)))
    scans = pictures(tmp_path, (16, 12))
    expected = model.predict_on_batch({"scan": pixels_of(scans) / 255, "chart": TABLE.to_numpy()})
    assert_scores(expected, model, scans, TABLE)

    model.save(tmp_path / "m.keras")
    with pytest.raises(InputError, match="not part of Keras"):
        loaded(tmp_path / "m.keras", scans, TABLE)


@pytest.mark.parametrize("name", ["m.keras", "m.h5"])
def test_code_in_a_file_needs_consent(name, keras, tmp_path):
    model = cnn(keras, keras.layers.Lambda(lambda pixels: 3 * pixels, output_shape=SHAPE))
    model.save(tmp_path / name)
    scans = pictures(tmp_path, SHAPE)
    with pytest.raises(InputError, match=r"holds Python code.*allow_pickle"):
        loaded(tmp_path / name, scans)
    expected = model.predict_on_batch(pixels_of(scans) / 255)
    assert_scores(expected, tmp_path / name, scans, allow_pickle=True)


def test_weights_go_into_a_model_that_the_user_builds(keras, tmp_path):
    model = cnn(keras)
    file = tmp_path / "m.weights.h5"
    model.save_weights(file)
    scans = pictures(tmp_path, SHAPE)
    expected = model.predict_on_batch(pixels_of(scans) / 255)
    for architecture in (cnn(keras), lambda: cnn(keras)):
        assert_scores(expected, architecture, scans, weights=file)
    with pytest.raises(InputError, match="holds only weights"):
        loaded(file, scans)
