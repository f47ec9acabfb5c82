import numpy as np
import pytest
from made_up_explanations import chosen_of, scan_cohort
from scipy.stats import multivariate_normal

from xaudit.xai_validation.control_maps import central_blob, usual_region, whole_brain


def test_the_central_blob_is_a_gaussian_of_017_of_each_side():
    gaussian = multivariate_normal([2, 4], np.diag([0.17 * 5, 0.17 * 9]) ** 2)
    density = gaussian.pdf(np.moveaxis(np.indices((5, 9)), 0, -1))
    assert central_blob((5, 9)) == pytest.approx(density / density.max())


def test_the_whole_brain_holds_its_dark_ventricles():
    head = np.zeros((9, 9))
    head[2:7, 2:7] = 1
    scan = head.copy()
    scan[4, 4] = 0
    assert np.array_equal(whole_brain(scan[None]), head)


def test_the_usual_region_is_that_of_the_training_cases():
    regions = np.eye(4, dtype=bool).reshape(4, 2, 2)  # each case has a pixel of its own
    cohort = scan_cohort(np.zeros((4, 2, 2)), regions)

    def model(table):
        return np.full(len(table), 0.9)

    batch = chosen_of(cohort, model, model).batches[0]
    assert batch.fit.fold.train.tolist() == [1, 3]
    assert usual_region(cohort, batch).ravel().tolist() == [0, 1, 0, 1]
