import numpy as np
import pandas as pd
import pytest
from small_networks import IMAGES, LABELS, SMALL, cnn
from torch import nn

import xaudit


class TwoInputs(nn.Module):
    def __init__(self):
        super().__init__()
        self.image = cnn()
        self.visits = nn.LSTM(1, 2, batch_first=True)

    def forward(self, image, table):
        states, _ = self.visits(table[..., None])
        return self.image(image) + 0 * states[:, -1]


def test_several_inputs_with_a_recurrent_one_that_is_ignored():
    table = pd.DataFrame({"age": np.arange(8.0), "bmi": 1.0})
    explainers = ["grad-cam", "integrated-gradients", "gradient-shap"]
    result = xaudit.audit(TwoInputs(), table, LABELS, images=IMAGES, explainers=explainers, **SMALL)
    assert not result.crashed
    assert result.finding("modality_share", input="image").value == pytest.approx(1, abs=1e-3)
    assert len(result.select("faithfulness_difference", explainer=..., versus=...)) == 3
