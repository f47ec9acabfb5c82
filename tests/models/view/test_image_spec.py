import cv2
import nibabel
import numpy as np
import pytest
import timm
import torch
import vendors
from PIL import Image
from torch import nn
from torchvision import transforms

import xaudit
from xaudit.data.images.scan import Scan
from xaudit.data.regions.region import Painted
from xaudit.models.nn.seeding import seeded
from xaudit.models.view.image_spec import ImageSpec

GREY = (vendors.texture(np.random.default_rng(0), (45, 62)) * 255).astype(np.uint8)


def pixels(array, **keys):
    return ImageSpec(**keys).pixels(Scan.of(array).identified())[0]


@pytest.mark.parametrize("name", ["bilinear", "bicubic", "lanczos", "nearest"])
def test_pillows_filters(name):
    expected = Image.fromarray(GREY).resize((20, 16), Image.Resampling[name.upper()])
    ours = pixels(GREY, size=(16, 20), interpolation=name, rounded=True)
    assert np.array_equal(np.rint(ours * 255), expected)


@pytest.mark.parametrize(
    ("name", "flag"),
    [
        ("bilinear", cv2.INTER_LINEAR),
        ("bicubic", cv2.INTER_CUBIC),
        ("nearest-floor", cv2.INTER_NEAREST),
    ],
)
def test_opencvs_filters(name, flag):
    expected = cv2.resize(GREY.astype(np.float32) / 255, (20, 16), interpolation=flag)
    ours = pixels(GREY, size=(16, 20), interpolation=name, antialias=False)
    assert ours == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("name", ["linear", "cubic", "area"])
def test_opencvs_filters_in_eight_bits(name):
    expected = cv2.resize(GREY, (20, 16), interpolation=getattr(cv2, f"INTER_{name.upper()}"))
    ours = pixels(GREY, size=(16, 20), interpolation=f"opencv-{name}", rounded=True)
    assert np.array_equal(np.rint(ours * 255), expected)


def test_a_crop_can_start_at_the_floor_of_half_its_excess():
    ours = pixels(GREY, size=(42, 55), resize=GREY.shape, middle="floor")
    assert np.array_equal(np.rint(ours * 255), GREY[1:43, 3:58])


@pytest.mark.parametrize("first", [True, False])
def test_a_scan_is_scaled_before_or_after_its_crop(first):
    kept = GREY[20:25, 28:34].astype(float)
    basis = GREY if first else kept
    keys = {"size": kept.shape, "resize": GREY.shape, "scale_first": first}
    z_scores = (kept - basis.mean()) / basis.std()
    assert pixels(GREY, scale="z-score", **keys) == pytest.approx(z_scores, abs=1e-5)
    shares = (kept - basis.min()) / np.ptp(basis)
    assert pixels(GREY, scale="min-max", **keys) == pytest.approx(shares, abs=1e-5)


@pytest.mark.parametrize(("resize", "size"), [(37, 32), (32, 32), (20, 33), ((40, 36), 31)])
def test_a_crop_is_torchvisions(resize, size):
    steps = transforms.Compose([transforms.Resize(resize), transforms.CenterCrop(size)])
    ours = pixels(GREY, size=(size, size), resize=resize, rounded=True)
    assert np.array_equal(np.rint(ours * 255), steps(Image.fromarray(GREY)))


@pytest.mark.parametrize("axes", ["RAS", "LPS", "ASR", "IRP"])
def test_axes_point_where_nibabel_points_them(tmp_path, axes):
    voxels = np.random.default_rng(0).random((4, 5, 6), np.float32)
    volume = nibabel.Nifti1Image(voxels, np.eye(4))
    nibabel.save(volume, tmp_path / "v.nii")
    codes = nibabel.orientations.axcodes2ornt
    turn = nibabel.orientations.ornt_transform(codes("RAS"), codes(axes))
    expected = volume.as_reoriented(turn).get_fdata()
    assert pixels(
        tmp_path / "v.nii", size=expected.shape, axes=axes, scale="stored"
    ) == pytest.approx(expected)


def test_a_region_follows_a_crop_and_a_transposition():
    mask = np.zeros((40, 60), bool)
    mask[4:12, 30:46] = True
    view = ImageSpec(size=(16, 16), resize=20, transpose=True)
    scan = Scan.of(mask.astype(np.float32)).identified()
    assert np.array_equal(view.mask((Painted(mask),), scan), view.pixels(scan)[0] >= 0.5)
    assert np.argwhere(view.mask((Painted(mask),), scan)).min(axis=0).tolist() == [8, 0]


def timm_model(channels=3):
    with seeded(0):
        return timm.create_model("test_resnet", num_classes=2, in_chans=channels).eval()


def probabilities(model, inputs):
    with torch.no_grad():
        return model(inputs).softmax(dim=1)[:, 1].numpy()


def test_a_timm_model_gets_files_as_timm_prepares_them(tmp_path):
    model = timm_model()
    table = vendors.write_pictures(tmp_path, cases=6)
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    expected = probabilities(
        model, torch.stack([transform(Image.open(path)) for path in table.path])
    )
    assert vendors.scores(vendors.audit(model, table)) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("channels", [1, 3])
def test_a_size_alone_keeps_the_declared_normalisation(channels):
    model = timm_model(channels)
    model.pretrained_cfg |= {"mean": (0.2, 0.3, 0.7), "std": (0.1, 0.2, 0.3)}
    eight_bits = np.random.default_rng(0).integers(0, 256, (6, channels, 32, 32), np.uint8)
    mean, std = ([0.2, 0.3, 0.7], [0.1, 0.2, 0.3]) if channels == 3 else ([0.4], [0.2])
    expected = probabilities(model, transforms.Normalize(mean, std)(torch.tensor(eight_bits) / 255))
    result = xaudit.audit(model, eight_bits, [0, 1] * 3, image={"size": [32, 32]}, **vendors.QUICK)
    assert vendors.scores(result) == pytest.approx(expected, abs=1e-6)


def test_floats_reach_a_timm_model_unchanged():
    model = timm_model()
    inputs = torch.randn(6, 3, 64, 64, generator=torch.Generator().manual_seed(0))
    result = xaudit.audit(model, inputs, [0, 1] * 3, **vendors.QUICK)
    assert vendors.scores(result) == pytest.approx(probabilities(model, inputs), abs=1e-6)
    assert result.results.models["model"].set_up.assumed == []


class ChannelsLast(nn.Module):
    def __init__(self, inner):
        super().__init__()
        self.inner = inner

    def forward(self, images):
        return self.inner(images.permute(0, 3, 1, 2))


@pytest.mark.parametrize("given_last", [True, False])
@pytest.mark.parametrize("takes_last", [True, False])
def test_channels_go_where_the_model_takes_them(given_last, takes_last):
    inputs = torch.randn(6, 3, 12, 14, generator=torch.Generator().manual_seed(0))
    model = vendors.network(inputs)
    result = xaudit.audit(
        ChannelsLast(model) if takes_last else model,
        inputs.movedim(1, -1) if given_last else inputs,
        [0, 1] * 3,
        **vendors.QUICK
        | {"explainers": ["integrated-gradients", lambda model, images, targets: images]},
    )
    assert not result.crashed
    assert vendors.scores(result) == pytest.approx(probabilities(model, inputs), abs=1e-5)
