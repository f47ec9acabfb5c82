import numpy as np
import pandas as pd
import pytest
from scipy.special import expit


@pytest.fixture(scope="module")
def patients():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(60, 2)), columns=["memory", "volume"])
    table["age"] = rng.integers(60, 90, 60)
    labels = (rng.random(60) < expit(2 * table.memory)).astype(int)
    return table, labels
