"""A vendor's pictures, their network, and their own scores, made without xaudit."""

import numpy as np
import pandas as pd
import torch
from PIL import Image
from scipy.ndimage import gaussian_filter
from torch import nn

import xaudit
from xaudit.models.nn.seeding import seeded

QUICK = {"explainers": [], "evaluation": {"resamples": 200, "noise": []}, "cache": False}


def texture(rng, shape):
    """Smooth shapes under fine grain, in 0..1, so that each way of resizing gives other pixels."""
    smooth = gaussian_filter(rng.normal(size=shape), 4)
    smooth = (smooth - smooth.min()) / np.ptp(smooth)
    return 0.8 * smooth + 0.2 * rng.random(shape)


def write_pictures(folder, cases=16, shape=(44, 56)):
    rng = np.random.default_rng(0)
    paths = []
    for case in range(cases):
        colours = [texture(rng, shape) * rng.uniform(0.4, 1) for _ in range(3)]
        paths.append(str(folder / f"{case}.png"))
        Image.fromarray((np.dstack(colours) * 255).astype(np.uint8)).save(paths[-1])
    return pd.DataFrame({"path": paths, "label": np.arange(cases) % 2})


def network(inputs, outputs=2):
    """Random, but sensitive to place, with logits of a useful spread on these inputs."""
    convolution = nn.Conv2d if inputs.ndim == 4 else nn.Conv3d
    with seeded(0):
        body = nn.Sequential(convolution(inputs.shape[1], 4, 3, stride=2), nn.ReLU(), nn.Flatten())
        model = nn.Sequential(*body, nn.Linear(body(inputs).shape[1], outputs))
    with torch.no_grad():
        model[-1].weight /= model(inputs).std(dim=0).mean()
        model[-1].bias -= model(inputs).mean(dim=0)
    return model.eval()


def built_with(table, prepare):
    """A network for this preprocessing, and the table with its vendor's scores."""
    inputs = torch.stack(
        [torch.as_tensor(prepare(path), dtype=torch.float32) for path in table.path]
    )
    model = network(inputs)
    with torch.no_grad():
        return model, table.assign(vendor=model(inputs).softmax(dim=1)[:, 1].double().numpy())


def audit(model, table, **options):
    return xaudit.audit(model, table, "label", images="path", **QUICK | options)


def scores(result):
    """Of the positive class, in the table's order."""
    predictions = result.tables["predictions"].sort_values("row")
    return predictions.filter(like="p_").iloc[:, -1].to_numpy()
