import numpy as np
import pandas as pd
import pytest
from made_up_explanations import chosen_of, pixels_of, run, scan_cohort

from xaudit.xai_validation.checks.modality_share import modality_share


@pytest.mark.parametrize(("of_image", "share"), [(0.0, 0), (0.3, 0.75)])
def test_an_image_gets_its_share_of_an_additive_model_and_none_if_it_is_ignored(of_image, share):
    levels = np.linspace(0, 1, 8)
    table = pd.DataFrame({"age": levels, "bmi": 1.0})
    cohort = scan_cohort(levels[:, None, None] * np.ones((8, 2, 2)), table=table)

    def model(table):
        return 0.1 * table.age + of_image * pixels_of(table)[:, 0, 0]

    outputs = run(modality_share, chosen_of(cohort, model, background_rows=8))
    image = outputs.finding("modality_share", input="image").value
    assert image == pytest.approx(share, abs=1e-5)
    assert outputs.finding("modality_share", input="table").value == pytest.approx(1 - image)
