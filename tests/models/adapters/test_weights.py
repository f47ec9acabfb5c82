from argparse import Namespace
from pathlib import Path

import numpy as np
import pytest
import timm
import torch
from small_networks import cnn
from torch import nn
from vendors_models import LABELS, assert_explained, assert_scores, loaded

from xaudit.errors import InputError
from xaudit.models.adapters.weights import with_weights
from xaudit.models.nn.seeding import seeded
from xaudit.models.spec import ModelSpec

IMAGES = torch.rand(10, 1, 32, 32, generator=torch.Generator().manual_seed(0))
IMAGES *= torch.arange(1, 11).reshape(-1, 1, 1, 1)


def probabilities(module):
    return module.eval()(IMAGES).softmax(dim=1).detach()


def trained():
    """It differs from a fresh `cnn()`."""
    module = cnn()
    with torch.no_grad():
        module[-1].weight.mul_(-2)
    return module


CHECKPOINTS = {
    "DataParallel": lambda net: nn.DataParallel(net).state_dict(),
    "compiled": lambda net: nn.ModuleDict({"_orig_mod": net}).state_dict(),
    "held with its loss": lambda net: {
        "state_dict": nn.ModuleDict(
            {"model": nn.DataParallel(net), "criterion": nn.CrossEntropyLoss(torch.ones(2))}
        ).state_dict()
    },
    "among settings": lambda net: {
        "net": net.state_dict(),
        "optimiser": torch.optim.Adam(net.parameters()).state_dict(),
        "arguments": Namespace(folder=Path("runs")),
        "best": np.float64(0.9),
    },
}


@pytest.mark.parametrize("kind", CHECKPOINTS)
def test_a_checkpoint_needs_no_glue_and_no_consent(kind, tmp_path):
    torch.save(CHECKPOINTS[kind](trained()), tmp_path / "w.pth")
    assert_scores(probabilities(trained()), cnn, IMAGES.numpy(), weights=tmp_path / "w.pth")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (nn.ModuleDict({"backbone": cnn(), "head": nn.Linear(2, 2)}).state_dict(), "'head.weight'"),
        ({"student": cnn().state_dict(), "teacher": cnn().state_dict()}, "several sets"),
        (cnn(), "holds a whole model"),
    ],
)
def test_weights_that_leave_doubt_are_refused(content, message, tmp_path):
    torch.save(content, tmp_path / "w.pth")
    with pytest.raises(InputError, match=message):
        loaded(cnn, IMAGES.numpy(), weights=tmp_path / "w.pth")


class Marks:
    """Unpickling it makes a file."""

    def __init__(self, file):
        self.file = file

    def __reduce__(self):
        return Path.touch, (self.file,)


def test_no_code_in_a_checkpoint_runs_without_consent(tmp_path):
    torch.save({"model": cnn().state_dict(), "other": Marks(tmp_path / "ran")}, tmp_path / "w.pth")
    with pytest.raises(InputError, match="allow_pickle"):
        loaded(cnn, IMAGES.numpy(), weights=tmp_path / "w.pth")
    assert not (tmp_path / "ran").exists()
    loaded(cnn, IMAGES.numpy(), weights=tmp_path / "w.pth", allow_pickle=True)
    assert (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "size"),
    [("test_resnet", 32), ("deit_tiny_distilled_patch16_224", 32), ("levit_128s", 64)],
)
def test_a_timm_architecture_follows_its_weights(name, size, tmp_path):
    sized = {} if name == "test_resnet" else {"img_size": size}
    with seeded(0):
        module = timm.create_model(name, num_classes=3, in_chans=1, **sized).eval()
    torch.save({"state_dict": nn.ModuleDict({"model": module}).state_dict()}, tmp_path / "w.ckpt")
    spec = ModelSpec(load=f"timm:{name}", image={"size": [size, size]})
    ours = with_weights(name, tmp_path / "w.ckpt", spec).eval()
    images = torch.rand(2, 1, size, size)
    assert torch.equal(ours(images), module(images))


def test_a_lightning_checkpoint(tmp_path):
    import lightning

    class Classifier(lightning.LightningModule):
        def __init__(self, outputs, folder=None):
            super().__init__()
            self.save_hyperparameters()
            self.model = cnn(outputs)

        def forward(self, images):
            return self.model(images)

        def training_step(self, batch):
            return nn.functional.cross_entropy(self(batch[0]), batch[1])

        def configure_optimizers(self):
            return torch.optim.Adam(self.parameters(), lr=0.01)

    def checkpoint_of(module):
        trainer = lightning.Trainer(max_steps=1, barebones=True, accelerator="cpu")
        trainer.fit(module, iter([(IMAGES, torch.tensor(LABELS))]))
        trainer.save_checkpoint(tmp_path / "last.ckpt")
        return tmp_path / "last.ckpt"

    module = Classifier(2)
    file = checkpoint_of(module)
    for architecture in (Classifier, cnn):
        model, inputs = loaded(architecture, IMAGES.numpy(), weights=file)
        assert model.predict(inputs) == pytest.approx(probabilities(module).numpy(), abs=1e-4)
    assert_explained("grad-cam", module, IMAGES)

    file = checkpoint_of(Classifier(2, folder=tmp_path))
    with pytest.raises(InputError, match="allow_pickle"):
        loaded(Classifier, IMAGES.numpy(), weights=file)
    model, _ = loaded(Classifier, IMAGES.numpy(), weights=file, allow_pickle=True)
    assert model.native.hparams.folder == tmp_path
