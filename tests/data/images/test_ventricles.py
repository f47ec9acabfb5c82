import numpy as np
from scipy.ndimage import binary_erosion

from xaudit.data.images.ventricles import find_ventricles


def test_fluid_in_the_core_is_found_but_not_a_cyst_near_the_surface():
    y, x = np.mgrid[-40:40, -40:40]
    brain = np.hypot(y, x) < 36
    ventricle = np.hypot(y / 2, x) < 5
    cyst = np.hypot(y, x - 19) < 3
    plane = np.where(brain & ~ventricle & ~cyst, 1.0, 0.0)
    mask = find_ventricles(plane)
    assert mask[binary_erosion(ventricle)].all()  # smoothing leaves the rim in doubt
    assert not mask[~ventricle].any()


def test_a_blank_slice_has_none():
    assert not find_ventricles(np.ones((8, 8))).any()
