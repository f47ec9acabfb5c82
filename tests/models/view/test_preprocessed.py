import cv2
import numpy as np
import pytest
import torch
import vendors
from PIL import Image, ImageOps
from scipy.ndimage import zoom
from sklearn.linear_model import LogisticRegression
from torchvision import transforms

from xaudit.data.images.scan import Scan
from xaudit.data.regions.region import Painted
from xaudit.errors import InputError, UnknownGeometry
from xaudit.models.view.preprocessed import preprocessed


def on_picture(step):
    return lambda array: np.asarray(step(Image.fromarray(array)))


CROP = transforms.Compose([transforms.Resize(56), transforms.CenterCrop(48)])
GEOMETRIES = {
    "stretch": lambda array: cv2.resize(array, (48, 40)),
    "nearest": lambda array: cv2.resize(array, (32, 32), interpolation=cv2.INTER_NEAREST),
    "crop": on_picture(CROP),
    "crop alone": on_picture(transforms.CenterCrop(50)),
    "padded": on_picture(lambda picture: ImageOps.pad(picture, (48, 48))),
    "transposed": lambda array: cv2.resize(array.T, (48, 48)),
    "mirrored and cropped": on_picture(lambda picture: CROP(ImageOps.mirror(picture))),
}


def scan_and_region(shape, seed=0):
    picture = (vendors.texture(np.random.default_rng(seed), shape) * 255).astype(np.uint8)
    mask = np.zeros(shape, np.uint8)
    mask[tuple(slice(side // 5, side // 2) for side in shape)] = 255
    return Scan(picture[None]).identified(), mask


def overlap(first, second):
    return (first & second).sum() / (first | second).sum()


@pytest.mark.parametrize("name", GEOMETRIES)
def test_a_region_goes_where_the_function_puts_its_pixels(name):
    geometry = GEOMETRIES[name]

    def function(scan):
        return (geometry(scan.raw()[0]) / 255) ** 0.7 * 4 - 2

    view = preprocessed(function, scan_and_region((70, 90))[0], channels_last=None, rank=2)
    for seed, shape in enumerate([(70, 90), (96, 64)]):
        scan, mask = scan_and_region(shape, seed)
        assert overlap(view.mask((Painted(mask),), scan), geometry(mask) > 127) > 0.8


def square_from_the_middle(array):
    side = min(array.shape)
    top, left = ((each - side) // 2 for each in array.shape)
    return cv2.resize(array[top : top + side, left : left + side], (64, 64))


@pytest.mark.parametrize(
    "geometry",
    [
        on_picture(transforms.Compose([transforms.Resize(64), transforms.CenterCrop(56)])),
        square_from_the_middle,
    ],
)
def test_and_in_sharp_scans_of_many_sizes(geometry):
    def sharp(shape):
        coarse = np.random.default_rng(0).integers(0, 256, (30, 30), np.uint8)
        return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_NEAREST)

    shapes = [(331, 272), (480, 391), (277, 272), (446, 450), (218, 380)]
    scans = [Scan(sharp(shape)[None]).identified() for shape in shapes]
    view = preprocessed(lambda scan: geometry(scan.raw()[0]), scans[0], channels_last=None, rank=2)
    for scan, shape in zip(scans, shapes, strict=True):
        _, mask = scan_and_region(shape)
        assert overlap(view.mask((Painted(mask),), scan), geometry(mask) > 127) > 0.85


@pytest.mark.parametrize("step", ["Resize", "ResizeWithPadOrCrop"])
def test_and_in_a_noisy_volume_that_monai_shrinks(step):
    import monai.transforms

    def geometry(array):
        shrink = getattr(monai.transforms, step)((16, 16, 16))
        return np.asarray(shrink(array.T[None].astype(np.float32)))

    scan = Scan(np.random.default_rng(0).integers(0, 256, (1, 19, 23, 19), np.uint8)).identified()
    _, mask = scan_and_region((19, 23, 19))
    view = preprocessed(lambda scan: geometry(scan.raw()[0]), scan, channels_last=None, rank=3)
    assert overlap(view.mask((Painted(mask),), scan), geometry(mask)[0] > 127) > 0.7


def test_and_after_a_z_score_of_the_tissue_alone():
    textured, mask = scan_and_region((70, 90))
    scan = Scan(np.pad(textured.raw()[:, 8:-12, 10:-15] // 4 + 150, [(0, 0), (8, 12), (10, 15)]))

    def function(scan):
        pixels = scan.raw()[0].astype(np.float32)
        tissue = pixels[pixels > 0]
        return cv2.resize(
            np.where(pixels > 0, (pixels - tissue.mean()) / tissue.std(), 0), (48, 48)
        )

    view = preprocessed(function, scan, channels_last=None, rank=2)
    placed = view.mask((Painted(mask),), scan.identified())
    assert overlap(placed, cv2.resize(mask, (48, 48)) > 127) > 0.9


def test_and_in_a_volume():
    def geometry(array):
        return zoom(
            array.transpose(2, 0, 1)[::-1].astype(float),
            0.75,
            order=1,
            grid_mode=True,
            mode="nearest",
        )

    scan, mask = scan_and_region((20, 24, 28))
    view = preprocessed(
        lambda scan: geometry(scan.raw()[0])[None], scan, channels_last=None, rank=3
    )
    assert overlap(view.mask((Painted(mask),), scan), geometry(mask) > 127) > 0.8


@pytest.mark.parametrize(
    "geometry",
    [
        lambda array: array[:48, :48],
        lambda array: array[14:62, 21:69],
        on_picture(lambda picture: picture.rotate(15).resize((48, 48))),
        np.ravel,
    ],
)
def test_a_geometry_that_cannot_be_told_is_not_guessed(geometry):
    scan, mask = scan_and_region((70, 90))
    view = preprocessed(lambda scan: geometry(scan.raw()[0]), scan, channels_last=None, rank=None)
    with pytest.raises(UnknownGeometry):
        view.mask((Painted(mask),), scan)


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    return vendors.write_pictures(tmp_path_factory.mktemp("pictures"), cases=8)


def corner(path):
    return np.asarray(Image.open(path))[:20, :24].transpose(2, 0, 1) - 100.0


def test_localisation_says_why_it_cannot_run_and_the_rest_goes_on(pictures):
    model, table = vendors.built_with(pictures, corner)
    result = vendors.audit(
        model,
        table.drop(columns="vendor"),
        preprocess=corner,
        regions=np.ones((8, 44, 56), bool),
        explainers=["integrated-gradients"],
        explanations={"steps": 2, "costly": 4},
    )
    assert vendors.scores(result) == pytest.approx(table.vendor, abs=1e-5)
    assert not result.crashed
    (iou,) = result.select("iou", explainer="integrated-gradients")
    assert iou.status == "not_run"
    assert "regions cannot be followed" in iou.reason
    assert result.finding("faithfulness", explainer="integrated-gradients").status == "ok"


def test_an_estimator_or_a_function_of_arrays_gets_arrays(pictures):
    def flat(path):
        return corner(path).ravel() / 1000

    inputs = np.stack([flat(path) for path in pictures.path])
    model = LogisticRegression().fit(inputs, pictures.label)
    expected = model.predict_proba(inputs)[:, 1]
    for given in (model, lambda batch: model.predict_proba(batch.astype(float))):
        result = vendors.audit(given, pictures, preprocess=flat)
        assert vendors.scores(result) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"preprocess": lambda path: corner(path)[None]}, "without an axis of cases"),
        ({"preprocess": corner, "image": {"mean": 0.5}}, "Remove `mean`"),
        ({"preprocess": lambda path: 1 / 0}, "preprocessing failed"),
        ({"preprocess": lambda path: torch.zeros(3, 20, 24 + ("3.png" in path))}, "one size"),
    ],
)
def test_a_function_that_cannot_serve_is_refused(pictures, options, message):
    model, _ = vendors.built_with(pictures, corner)
    with pytest.raises(InputError, match=message):
        vendors.audit(model, pictures, **options)
