import numpy as np
import pytest
from made_up_explanations import (
    batch_of,
    chosen_of,
    linear_model,
    normal_table,
    pixels_of,
    scan_cohort,
)
from scipy.special import expit

from xaudit.evaluation.intervals import Undefined
from xaudit.xai_validation.explainers.occlusion import occlusion


@pytest.mark.parametrize(("size", "spot"), [((8, 16), (2, 11)), ((5, 5, 5), (1, 2, 3))])
def test_occlusion_finds_the_one_pixel_that_the_model_reads(size, spot):
    images = np.zeros((2, *size))
    images[:, *spot] = 1
    chosen = chosen_of(scan_cohort(images), lambda table: expit(3 * pixels_of(table)[:, *spot]))
    heatmap = occlusion.explain(chosen.batches[0]).values[0]
    assert heatmap[spot] == heatmap.max() > 2
    assert heatmap.flat[0] == 0


def test_a_model_of_tables_is_undefined():
    with pytest.raises(Undefined, match="takes no images"):
        occlusion.explain(batch_of(normal_table(), linear_model))
