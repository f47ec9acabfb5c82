import numpy as np
import pandas as pd

from xaudit.models.encoding import TableEncoder


def test_robust_encoding_clips_and_fills_from_training_data_alone():
    training = pd.DataFrame(
        {"x": np.arange(101.0), "flag": [1] * 70 + [0] * 31, "kind": ["a"] * 40 + ["b"] * 61}
    )
    encoder = TableEncoder(robust=True).fit(training)
    new = pd.DataFrame({"x": [1000, np.nan], "flag": [np.nan, 0], "kind": [None, "a"]})
    assert encoder.transform(new).tolist() == [[99, 1, 0, 1], [50, 0, 1, 0]]
    assert encoder.owner_names() == ["x", "flag", "kind", "kind"]
