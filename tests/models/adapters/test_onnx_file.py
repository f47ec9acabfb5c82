import numpy as np
import onnx
import pandas as pd
import pytest
import torch
from model_files import loaded, patients, scores_of
from torch import nn

from xaudit.engine.inputs.models import model_files
from xaudit.errors import InputError
from xaudit.models.spec import ModelSpec

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

NUMBERS = patients(10)[0][["age", "memory score"]]
ROWS = torch.tensor(NUMBERS.to_numpy(np.float32))
PIXELS = np.random.default_rng(0).integers(0, 256, (10, 3, 12, 16), np.uint8)
NO_TABLE = pd.DataFrame(index=range(10))


def dense(seed=0, outputs=2):
    torch.manual_seed(seed)
    return nn.Sequential(nn.Linear(2, 600), nn.ReLU(), nn.Linear(600, outputs)).eval()


def convolutional():
    torch.manual_seed(0)
    return nn.Sequential(nn.Conv2d(3, 2, 3), nn.Flatten(), nn.Linear(2 * 10 * 14, 2)).eval()


class Around(nn.Module):
    """A network, with what its export does before and after it."""

    def __init__(self, network, steps):
        super().__init__()
        self.network = network
        self.steps = steps

    def forward(self, *inputs):
        return self.steps(self.network, *inputs)


def exported(network, example, folder):
    folder.mkdir(exist_ok=True)
    torch.onnx.export(network, example, folder / "m.onnx", dynamo=False)
    return folder / "m.onnx"


def probabilities(logits):
    return logits.double().softmax(dim=1).numpy(force=True)


def with_weights_beside_it(network, folder):
    """The pair of files that torch writes by default, made without its slow exporter."""
    file = exported(network, (ROWS[:1],), folder)
    onnx.save(onnx.load(file), file, save_as_external_data=True, location="m.onnx.data")
    return file


def test_the_weights_are_those_beside_the_file_and_are_hashed(tmp_path, monkeypatch):
    file = with_weights_beside_it(dense(0), tmp_path / "vendor")
    with_weights_beside_it(dense(1), tmp_path / "other")
    monkeypatch.chdir(tmp_path / "other")
    assert scores_of(file, NUMBERS) == pytest.approx(probabilities(dense(0)(ROWS)), abs=1e-5)

    hashed = [each.path for each in model_files("m", ModelSpec(load=file), tmp_path)]
    assert hashed == [file, file.with_name("m.onnx.data")]

    file.with_name("m.onnx.data").unlink()
    with pytest.raises(InputError, match=r"weights in m\.onnx\.data, which is not beside it"):
        loaded(file, NUMBERS)


def test_weights_outside_its_folder_are_refused(tmp_path):
    file = with_weights_beside_it(dense(), tmp_path / "vendor")
    file.with_name("m.onnx.data").rename(tmp_path / "ab.data")
    file.write_bytes(file.read_bytes().replace(b"m.onnx.data", b".././ab.dat"))
    with pytest.raises(InputError, match="outside its own folder"):
        loaded(file, NUMBERS)


@pytest.mark.parametrize("batch", [1, 4])
@pytest.mark.parametrize(("dtype", "error"), [(torch.float64, 1e-6), (torch.float16, 5e-3)])
def test_any_fixed_batch_and_precision(batch, dtype, error, tmp_path):
    file = exported(dense().to(dtype), (ROWS[:batch].to(dtype),), tmp_path)
    assert scores_of(file, NUMBERS) == pytest.approx(probabilities(dense()(ROWS)), abs=error)


@pytest.mark.parametrize("ends_in_sigmoid", [False, True])
def test_the_last_step_shows_what_one_output_in_0_to_1_is(ends_in_sigmoid, tmp_path):
    network = dense(outputs=1)
    network[-1].weight.data /= 10
    network[-1].bias.data.fill_(0.5)
    logits = network(ROWS).detach()
    assert logits.min() > 0 and logits.max() < 1
    last = torch.sigmoid if ends_in_sigmoid else torch.clone
    squeezed = Around(network, lambda network, rows: last(network(rows)).squeeze())
    scores = scores_of(exported(squeezed, (ROWS[:1],), tmp_path), NUMBERS)
    assert scores[:, 1] == pytest.approx(logits.sigmoid()[:, 0].numpy(), abs=1e-5)


@pytest.mark.parametrize(
    ("dtype", "steps"),
    [
        (torch.float32, lambda network, images: network(images.permute(0, 3, 1, 2))),
        (torch.float32, lambda network, images: network(images.permute(0, 3, 1, 2) / 255)),
        (torch.uint8, lambda network, images: network(images.permute(0, 3, 1, 2).float() / 255)),
    ],
    ids=["0..1", "0..255", "bytes"],
)
def test_images_with_their_channels_last(dtype, steps, tmp_path):
    example = torch.zeros(4, 12, 16, 3, dtype=dtype)
    file = exported(Around(convolutional(), steps), (example,), tmp_path)
    expected = probabilities(convolutional()(torch.tensor(PIXELS) / 255))
    assert scores_of(file, NO_TABLE, images=PIXELS) == pytest.approx(expected, abs=1e-4)


def test_a_table_and_an_image_in_the_order_of_the_graph(tmp_path):
    both = Around(convolutional(), lambda network, rows, images: network(images) * rows)
    images = torch.tensor(PIXELS) / 255
    file = exported(both, (ROWS[:1], images[:1]), tmp_path)
    scores = scores_of(file, NUMBERS, images=PIXELS)
    assert scores == pytest.approx(probabilities(both(ROWS, images)), abs=1e-4)
