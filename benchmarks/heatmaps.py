"""ResNet-50 in float32, against Captum and Quantus: the checks of heatmaps, and a whole audit."""

import copy
import warnings
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from timing import Work, measure, show, versus

if TYPE_CHECKING:
    from quantus import Metric
    from torch import nn

SIZE = (224, 224)
CHANNELS = 3
REMOVAL_STEPS = 6  # Quantus can split 3 × 224² into 6 steps, but not 8
SCRAMBLING_STAGES = 5  # as many as xaudit has
CHECKED_IMAGES = 16
AUDITED_IMAGES = 100
EXPLAINED_IMAGES = 12
PEER_BATCH_SIZES = (1, 4, 8)
DISPLACEMENT = 100  # pixels, by which the peers' control maps are shifted
NOISE = 0.01  # under which the peers explain again, as a check of stability does


class Inputs(NamedTuple):
    module: "nn.Module"
    images: np.ndarray
    regions: np.ndarray
    cohort: pd.DataFrame


def make_inputs(cases: int) -> Inputs:
    import timm
    import torch

    from xaudit.data.images.resizing import fitted
    from xaudit.data.images.scan import Scan
    from xaudit.fixtures.mri import mri_cohort

    torch.manual_seed(0)  # the head of two classes is random
    module = timm.create_model("resnet50.a1_in1k", pretrained=True, num_classes=2).eval()
    cohort = mri_cohort(cases)
    images = np.stack([Scan.of(image).pixels(SIZE, CHANNELS) for image in cohort.image])
    regions = np.stack([fitted(region, SIZE) >= 0.5 for region in cohort.region])
    return Inputs(module, images, regions, cohort)


def our_checks(cases: int) -> Work:
    """Grad-CAM, removal, randomisation and localisation. The result is each relevance mass."""
    # xaudit imports these at first use, which is not to be timed.
    import scipy.ndimage
    import scipy.stats  # noqa: F401

    from xaudit.data.arrays import column_of
    from xaudit.data.images.scan import IMAGE, Scan
    from xaudit.models.model import Model
    from xaudit.models.nn.network import Network
    from xaudit.models.view.image_spec import ImageSpec
    from xaudit.record.measures.explanations import RELEVANCE_MASS
    from xaudit.xai_validation.attribution import Batch
    from xaudit.xai_validation.checks.heatmap_faithfulness import removal_curves
    from xaudit.xai_validation.correlation import rank_correlations
    from xaudit.xai_validation.explainers.grad_cam import grad_cam
    from xaudit.xai_validation.nn import layer_gradients  # noqa: F401
    from xaudit.xai_validation.overlap import overlaps
    from xaudit.xai_validation.perturbation import inpainting  # noqa: F401
    from xaudit.xai_validation.perturbation.table_masking import Masker
    from xaudit.xai_validation.perturbation.weight_scrambling import scrambled_attributions
    from xaudit.xai_validation.ranking import pixel_ranks

    inputs = make_inputs(cases)
    scans = pd.DataFrame({IMAGE: column_of(map(Scan, inputs.images))})

    def make_batch() -> Batch:
        network = Network(inputs.module, ImageSpec(size=SIZE, channels=CHANNELS))
        model = Model(
            native=inputs.module,
            call=network.predict,
            features=[IMAGE],
            native_names=[IMAGE],
            columns=np.arange(2),
            class_count=2,
            view=network.view,
            make_network=lambda: network,
        )
        # None of these checks reads the fit or the settings.
        return Batch(
            fit=None,
            masker=Masker(model, cases=scans, background=scans),
            targets=np.ones(cases, int),
            rows=np.ones(cases, int),
            seed=0,
            explainer_seed=0,
            settings=None,
        )

    def work() -> np.ndarray:
        batch = make_batch()
        attribution = grad_cam.explain(batch)
        heatmaps = attribution.values

        removed = np.linspace(0, 1, REMOVAL_STEPS + 1)
        for position, heatmap in enumerate(heatmaps):
            ranks = pixel_ranks(heatmap, np.random.default_rng(0))
            removal_curves(batch, position, [ranks], removed, untouched=0.0)

        by_stage = scrambled_attributions(grad_cam, batch, attribution.layers, seed=0)
        for scrambled in by_stage.values():
            rank_correlations(heatmaps, scrambled)

        masses = []
        for heatmap, region in zip(heatmaps, inputs.regions, strict=True):
            masses.append(overlaps(heatmap, region, threshold=0.5)[RELEVANCE_MASS])
        return np.array(masses)

    return work


class Peers:
    """The same checks, by Captum and Quantus. Heatmaps are cases × 1 × height × width."""

    def __init__(self, module: "nn.Module", batch_size: int) -> None:
        # The methods import these again, which then takes no time.
        import captum.attr  # noqa: F401
        import quantus  # noqa: F401

        self.module = module
        self.batch_size = batch_size
        warnings.simplefilter("ignore")

    def risks(self, images: np.ndarray) -> np.ndarray:
        import torch

        batches = torch.tensor(images).split(self.batch_size)
        with torch.no_grad():
            risks = [self.module(batch).softmax(dim=1)[:, 1] for batch in batches]
        return torch.cat(risks).numpy()

    def grad_cam(self, images: np.ndarray, targets: np.ndarray) -> np.ndarray:
        import torch
        from captum.attr import LayerAttribution, LayerGradCam

        explainer = LayerGradCam(self.module, self.module.layer4)
        image_batches = torch.tensor(images).split(self.batch_size)
        target_batches = torch.tensor(targets).split(self.batch_size)
        coarse = []
        for batch, batch_targets in zip(image_batches, target_batches, strict=True):
            coarse.append(
                explainer.attribute(batch, batch_targets, relu_attributions=True).detach()
            )
        return LayerAttribution.interpolate(torch.cat(coarse), SIZE, "bilinear").numpy()

    def removal(self, images: np.ndarray, targets: np.ndarray, heatmaps: np.ndarray) -> None:
        """Black filling, which costs nothing, where xaudit fills smoothly."""
        from quantus import PixelFlipping

        flipping = PixelFlipping(
            features_in_step=images[0].size // REMOVAL_STEPS,
            perturb_baseline="black",
            disable_warnings=True,
        )
        least_relevant_first = heatmaps.max() - heatmaps
        for order in (heatmaps, least_relevant_first):
            self._scores(flipping, images, targets, order.repeat(CHANNELS, axis=1))

    def randomisation(self, images: np.ndarray, targets: np.ndarray, heatmaps: np.ndarray) -> None:
        """By hand, since Quantus's own would take a step for each of 107 layers."""
        from scipy.stats import spearmanr
        from torch import nn

        module = copy.deepcopy(self.module)
        scrambled = Peers(module, self.batch_size)
        layers = [layer for layer in module.modules() if isinstance(layer, nn.Conv2d | nn.Linear)]
        last_first = layers[::-1]
        done = 0
        for depth in np.linspace(1, len(layers), SCRAMBLING_STAGES).round().astype(int):
            for layer in last_first[done:depth]:
                layer.reset_parameters()
            done = depth
            for before, after in zip(heatmaps, scrambled.grad_cam(images, targets), strict=True):
                spearmanr(before.ravel(), after.ravel())

    def localisation(
        self, images: np.ndarray, targets: np.ndarray, heatmaps: np.ndarray, regions: np.ndarray
    ) -> np.ndarray:
        """The pointing game and the relevance mass, of which the latter is returned."""
        from quantus import PointingGame, RelevanceMassAccuracy

        masks = regions[:, None].astype(float)
        pointing_game = PointingGame(disable_warnings=True)
        relevance_mass = RelevanceMassAccuracy(disable_warnings=True)
        self._scores(pointing_game, images, targets, heatmaps, masks)
        return self._scores(relevance_mass, images, targets, heatmaps, masks)

    def _scores(
        self,
        metric: "Metric",
        images: np.ndarray,
        targets: np.ndarray,
        heatmaps: np.ndarray,
        masks: np.ndarray | None = None,
    ) -> np.ndarray:
        # Quantus refuses a map that is all zero.
        jitter = 1e-12 * np.random.default_rng(0).random(heatmaps.shape, np.float32)
        scores = metric(
            model=self.module,
            x_batch=images,
            y_batch=targets,
            a_batch=heatmaps + jitter,
            s_batch=masks,
            batch_size=self.batch_size,
            channel_first=True,
            device="cpu",
        )
        return np.array(scores, float)


def peer_checks(cases: int, batch_size: int) -> Work:
    """As `our_checks`."""
    inputs = make_inputs(cases)
    images = inputs.images
    targets = np.ones(cases, int)
    peers = Peers(inputs.module, batch_size)

    def work() -> np.ndarray:
        heatmaps = peers.grad_cam(images, targets)
        peers.removal(images, targets, heatmaps)
        peers.randomisation(images, targets, heatmaps)
        return peers.localisation(images, targets, heatmaps, inputs.regions)

    return work


def our_audit(cases: int, explained: int) -> Work:
    """The result is the AUROC."""
    import xaudit

    inputs = make_inputs(cases)

    def work() -> float:
        result = xaudit.audit(
            inputs.module,
            inputs.images,
            inputs.cohort.diagnosis,
            regions=inputs.regions,
            groups=inputs.cohort.site,
            explanations={"steps": REMOVAL_STEPS, "scans": explained, "costly": explained},
            evaluation={"noise": []},
            image={"size": SIZE},
        )
        return result.finding("auroc").value

    return work


def peer_audit(cases: int, explained: int, batch_size: int) -> Work:
    """As `our_audit`."""
    from whole_audit import evaluate_with_peers

    inputs = make_inputs(cases)
    peers = Peers(inputs.module, batch_size)

    def work() -> float:
        risks = peers.risks(inputs.images)
        images = inputs.images[:explained]
        targets = (risks[:explained] >= 0.5).astype(int)
        heatmaps = peers.grad_cam(images, targets)
        displaced = np.roll(heatmaps, DISPLACEMENT, axis=(2, 3))
        peers.removal(images, targets, heatmaps)
        peers.removal(images, targets, displaced)
        peers.randomisation(images, targets, heatmaps)
        peers.localisation(images, targets, heatmaps, inputs.regions[:explained])
        noise = np.random.default_rng(0).normal(0, NOISE, images.shape).astype(np.float32)
        peers.grad_cam(images + noise, targets)
        return evaluate_with_peers(inputs.cohort.diagnosis.to_numpy(), risks, inputs.cohort.site)

    return work


def fastest_batch_size() -> int:
    """That of the peers, tried on enough images to fill the largest batch."""
    cases = max(PEER_BATCH_SIZES)
    return min(PEER_BATCH_SIZES, key=lambda size: measure(peer_checks, cases, size).seconds)


def main() -> None:
    batch_size = fastest_batch_size()
    checks = versus(
        measure(our_checks, CHECKED_IMAGES),
        measure(peer_checks, CHECKED_IMAGES, batch_size),
    )
    audits = versus(
        measure(our_audit, AUDITED_IMAGES, EXPLAINED_IMAGES),
        measure(peer_audit, AUDITED_IMAGES, EXPLAINED_IMAGES, batch_size),
    )
    rows = {
        f"Grad-CAM, removal, randomisation and localisation of {CHECKED_IMAGES} images": checks,
        f"a whole audit of {AUDITED_IMAGES} images, {EXPLAINED_IMAGES} explained": audits,
    }
    show(f"ResNet-50, the peers at their best batch size, {batch_size}", rows)


if __name__ == "__main__":
    main()
