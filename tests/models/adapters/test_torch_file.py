import pytest
import torch
from small_networks import assert_same_maps, audited_batch, cnn
from torch import nn
from vendors_models import assert_explained, assert_scores, loaded, pictures

from xaudit.errors import InputError
from xaudit.models.nn.seeding import seeded
from xaudit.xai_validation.explainers.grad_cam import grad_cam

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning")

IMAGES = torch.rand(10, 1, 16, 16, generator=torch.Generator().manual_seed(0))
IMAGES *= torch.arange(1, 11).reshape(-1, 1, 1, 1)


def probabilities(module, images=IMAGES):
    return module.eval()(images).softmax(dim=1).detach()


class Squeezes(nn.Module):
    def __init__(self):
        super().__init__()
        self.inner = cnn()

    def forward(self, images):
        return self.inner(images).squeeze().log_softmax(dim=1)


class Views(nn.Module):
    """It writes the size of its batch into an exported graph."""

    def __init__(self, with_token=False):
        super().__init__()
        self.features = cnn()[:6]
        self.head = nn.Linear(16, 2)
        self.token = nn.Parameter(torch.ones(1, 1, 16)) if with_token else None

    def forward(self, images):
        pooled = self.features(images).view(len(images), -1)
        if self.token is not None:
            tokens = torch.cat([self.token.expand(len(images), -1, -1), pooled[:, None]], dim=1)
            pooled = tokens.mean(dim=1)
        return self.head(pooled)


SCRIPTS = {
    "scripted.pt": lambda: torch.jit.script(cnn().train()),
    "traced.ts": lambda: torch.jit.trace(cnn().eval(), IMAGES[:2]),
    "frozen.pth": lambda: torch.jit.freeze(torch.jit.script(cnn().eval())),
    "squeezes.torchscript": lambda: torch.jit.script(Squeezes()),
}


@pytest.mark.parametrize("name", SCRIPTS)
def test_torchscript(name, tmp_path):
    script = SCRIPTS[name]()
    script.save(tmp_path / name)
    assert_scores(probabilities(cnn()), tmp_path / name, IMAGES.numpy(), allow_pickle=True)
    assert_explained("grad-cam", script, IMAGES)


def test_torchscript_shows_its_channels_and_has_gradients(tmp_path):
    script = torch.jit.script(cnn())
    scans = pictures(tmp_path, (16, 16, 3))
    assert loaded(script, scans)[0].view.channels == 1
    result = assert_explained(
        "integrated-gradients", script, scans, explainers="integrated-gradients"
    )
    assert result.finding("randomisation", explainer="integrated-gradients").value < 0.99


@pytest.mark.parametrize(
    ("batch", "with_token"), [("any", False), (4, False), (1, True), (4, True)]
)
def test_an_exported_program(batch, with_token, tmp_path):
    with seeded(0):
        module = Views(with_token).eval()
    if batch == "any":
        module = cnn().eval()
        program = torch.export.export(
            module, (IMAGES[:2],), dynamic_shapes=[{0: torch.export.Dim.AUTO}]
        )
    else:
        program = torch.export.export(module, (IMAGES[:batch],))
    torch.export.save(program, tmp_path / "m.pt2")
    assert_scores(probabilities(module), tmp_path / "m.pt2", IMAGES.numpy(), allow_pickle=True)
    # Scans of another size and in colour, since the program knows what it takes.
    assert_explained("grad-cam", program, pictures(tmp_path, (20, 24, 3)))


@pytest.mark.parametrize("kind", ["batch of 1", "batch of 4", "squeezes"])
def test_the_cases_that_fill_up_a_batch_leave_grad_cam_as_it_is(kind):
    with seeded(0):
        module = Squeezes().eval() if kind == "squeezes" else Views(with_token=True).eval()
    if kind == "squeezes":
        compiled = torch.jit.script(module)
    else:
        compiled = torch.export.export(module, (IMAGES[: int(kind[-1])],))
    ours = audited_batch(compiled, IMAGES[:8])
    theirs = audited_batch(module, IMAGES[:8])
    for cases in (slice(0, 1), slice(1, 8)):
        assert_same_maps(
            grad_cam.explain(ours.take(cases)).values, grad_cam.explain(theirs.take(cases)).values
        )


def test_the_module_of_an_exported_program():
    program = torch.export.export(cnn().eval(), (IMAGES[:1],))
    model, inputs = loaded(program.module(), IMAGES.numpy())
    assert model.predict(inputs) == pytest.approx(probabilities(cnn()).numpy(), abs=1e-4)


@pytest.mark.parametrize("name", ["w.pth", "w.ckpt", "w.safetensors"])
def test_weights_alone_are_refused_with_the_key_that_they_belong_under(name, tmp_path):
    torch.save(cnn().state_dict(), tmp_path / name)
    with pytest.raises(InputError, match=r"holds only weights. Give it as `weights`"):
        loaded(tmp_path / name, IMAGES.numpy(), allow_pickle=True)
