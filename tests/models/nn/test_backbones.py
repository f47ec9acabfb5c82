import numpy as np
from helpers import QUICK
from model_helpers import TINY

import xaudit
from xaudit.fixtures.mri import mri_cohort
from xaudit.models.frameworks import DenseNetHybrid
from xaudit.models.nn.backbones import Backbone
from xaudit.models.nn.pooling import Pooled


def test_a_frozen_backbone_sees_each_view_once(monkeypatch):
    size = (40, 40)
    Backbone(TINY, size).embed([np.zeros((8, 8))])  # which builds the fast copy
    batch_sizes = []
    forward = Pooled.forward

    def counting_forward(self, pixels):
        batch_sizes.append(len(pixels))
        return forward(self, pixels)

    monkeypatch.setattr(Pooled, "forward", counting_forward)
    recipes = {
        head: DenseNetHybrid(TINY, size, head=head, augment=False, trees=5)
        for head in ("svm", "xgboost")
    }
    xaudit.audit(
        recipes,
        mri_cohort(50, seed=7)[["subject", "diagnosis", "image"]],
        "diagnosis",
        subject="subject",
        images="image",
        explainers=[],
        **QUICK | {"evaluation": {"noise": []}},
    )
    assert sum(batch_sizes) == 50
