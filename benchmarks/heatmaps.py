"""ResNet-50 in float32, against Captum and Quantus: the checks of heatmaps, and a whole audit."""

import copy
import warnings

import numpy as np
import pandas as pd
from timing import measure, show, versus

SIZE, STEPS, STAGES = (224, 224), 6, 5  # Quantus can split 3 × 224² into 6 steps, but not 8


def inputs(cases):
    import timm
    import torch

    from xaudit.data.images.scan import Scan
    from xaudit.data.images.resizing import fitted
    from xaudit.fixtures.mri import mri_cohort

    torch.manual_seed(0)
    model, table = (
        timm.create_model("resnet50.a1_in1k", pretrained=True, num_classes=2).eval(),
        mri_cohort(cases),
    )
    images = np.stack([Scan.of(each).pixels(SIZE, 3) for each in table.image])
    return model, images, np.stack([fitted(each, SIZE) >= 0.5 for each in table.region]), table


def our_checks(cases):
    from xaudit.data.images.scan import Scan
    from xaudit.data.arrays import column_of
    from xaudit.models.model import Model
    from xaudit.models.nn.network import Network
    from xaudit.models.spec import ImageSpec
    from xaudit.xai_validation.attribution import Batch
    from xaudit.xai_validation.checks import heatmap_faithfulness as map_faithfulness
    from xaudit.xai_validation.checks import localisation, stability
    from xaudit.xai_validation.explainers.registry import EXPLAINERS
    from xaudit.xai_validation.perturbation import inpainting  # noqa: F401
    from xaudit.xai_validation.perturbation import weight_scrambling as randomisation
    from xaudit.xai_validation.perturbation.table_masking import Masker

    module, images, regions, _ = inputs(cases)
    table, cam = pd.DataFrame({"image": column_of(map(Scan, images))}), EXPLAINERS["grad-cam"]

    def work():
        network = Network(module, ImageSpec(size=SIZE, channels=3))
        model = Model(
            module,
            network.predict,
            ["image"],
            np.arange(2),
            2,
            ["image"],
            None,
            network.view,
            lambda: network,
        )
        batch = Batch(
            None, Masker(model, table, table), np.ones(cases, int), np.ones(cases, int), 0, 0, None
        )
        found = cam.explain(batch)
        for at, heatmap in enumerate(found.values):
            ranks = map_faithfulness.pixel_ranks(heatmap, np.random.default_rng(0))
            map_faithfulness.removal_curves(batch, at, [ranks], np.linspace(0, 1, STEPS + 1), 0.0)
        for stage in randomisation.scrambled_attributions(cam, batch, found.layers, 0)[1]:
            stability.rank_correlations(found.values, stage)
        return np.array(
            [
                localisation.measures(*pair, 0.5)[-1]
                for pair in zip(found.values, regions, strict=True)
            ]
        )

    return work


class Peer:
    def __init__(self, model, batch):
        import captum.attr
        import quantus
        import torch

        self.model, self.batch, self.captum, self.quantus, self.torch = (
            model,
            batch,
            captum.attr,
            quantus,
            torch,
        )
        warnings.simplefilter("ignore")

    def predict(self, images):
        with self.torch.no_grad():
            return self.torch.cat(
                [
                    self.model(x).softmax(1)[:, 1]
                    for x in self.torch.tensor(images).split(self.batch)
                ]
            ).numpy()

    def cam(self, images, targets, model=None):
        model, tensor = model or self.model, self.torch.tensor
        maps = [
            self.captum.LayerGradCam(model, model.layer4)
            .attribute(x, y, relu_attributions=True)
            .detach()
            for x, y in zip(
                tensor(images).split(self.batch), tensor(targets).split(self.batch), strict=True
            )
        ]
        return self.captum.LayerAttribution.interpolate(
            self.torch.cat(maps), SIZE, "bilinear"
        ).numpy()

    def metric(self, metric, images, targets, maps, regions=None):
        maps = maps + 1e-12 * np.random.default_rng(0).random(
            maps.shape, np.float32
        )  # it refuses empty ones
        options = {"batch_size": self.batch, "channel_first": True, "device": "cpu"}
        return np.array(metric(self.model, images, targets, maps, regions, **options), float)

    def removal(self, images, targets, maps):
        """Black filling, which costs nothing, where xaudit fills smoothly."""
        step = images[0].size // STEPS
        flipping = self.quantus.PixelFlipping(
            features_in_step=step, perturb_baseline="black", disable_warnings=True
        )
        return [
            self.metric(flipping, images, targets, each.repeat(3, 1))
            for each in (maps, maps.max() - maps)
        ]

    def randomisation(self, images, targets, maps):
        """By hand, since Quantus's own would take a step for each of 107 layers."""
        from scipy.stats import spearmanr

        model, done = copy.deepcopy(self.model), 0
        layers = [
            each
            for each in model.modules()
            if isinstance(each, self.torch.nn.Conv2d | self.torch.nn.Linear)
        ][::-1]
        for depth in np.linspace(1, len(layers), STAGES).round().astype(int):
            for layer in layers[done:depth]:
                layer.reset_parameters()
            done = depth
            [
                spearmanr(a.ravel(), b.ravel())
                for a, b in zip(maps, self.cam(images, targets, model), strict=True)
            ]

    def localisation(self, images, targets, maps, regions):
        kinds = self.quantus.PointingGame, self.quantus.RelevanceMassAccuracy
        return [
            self.metric(kind(disable_warnings=True), images, targets, maps, 1.0 * regions[:, None])
            for kind in kinds
        ][-1]


def peer_checks(cases, batch):
    model, images, regions, _ = inputs(cases)
    peer, targets = Peer(model, batch), np.ones(cases, int)

    def work():
        maps = peer.cam(images, targets)
        peer.removal(images, targets, maps)
        peer.randomisation(images, targets, maps)
        return peer.localisation(images, targets, maps, regions)

    return work


def our_audit(cases, explained):
    import xaudit

    model, images, regions, table = inputs(cases)
    keys = {
        "explanations": {"steps": STEPS, "scans": explained, "costly": explained},
        "evaluation": {"noise": []},
        "image": {"size": SIZE},
    }
    return lambda: (
        xaudit.audit(model, images, table.diagnosis, regions=regions, groups=table.site, **keys)
        .finding("auroc")
        .value
    )


def peer_audit(cases, explained, batch):
    from whole_audit import evaluate

    model, images, regions, table = inputs(cases)
    peer = Peer(model, batch)

    def work():
        risks = peer.predict(images)
        few, targets = images[:explained], (risks[:explained] >= 0.5).astype(int)
        maps = peer.cam(few, targets)
        for each in (maps, np.roll(maps, 100, (2, 3))):
            peer.removal(few, targets, each)
        peer.randomisation(few, targets, maps)
        peer.localisation(few, targets, maps, regions[:explained])
        peer.cam(
            few + np.random.default_rng(0).normal(0, 0.01, few.shape).astype(np.float32), targets
        )
        return evaluate(table.diagnosis.to_numpy(), risks, table.site)

    return work


if __name__ == "__main__":

    def largest(ours, theirs):
        return np.abs(ours - theirs).max()

    best = min((1, 4, 8), key=lambda batch: measure(peer_checks, 8, batch)[0])
    rows = {
        "Grad-CAM, removal, randomisation and localisation of 16 images": versus(
            measure(our_checks, 16), measure(peer_checks, 16, best), largest
        )
    }
    rows["a whole audit of 100 images, 12 explained"] = versus(
        measure(our_audit, 100, 12), measure(peer_audit, 100, 12, best), largest
    )
    show(f"ResNet-50, the peers at their best batch size, {best}", rows)
