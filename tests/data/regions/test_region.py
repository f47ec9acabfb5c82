import numpy as np
import pytest
from data_files import BOX, PIXELS

from xaudit import InputError
from xaudit.data.images.scan import Scan
from xaudit.data.regions.region import Outline, Painted, digest_of, mask_of

SCAN = Scan.of(PIXELS)


def box(left, top, width, height):
    return Outline.box(left=left, top=top, width=width, height=height, origin="The box")


def test_a_region_is_the_union_of_its_parts():
    region = (box(6, 4, 12, 3), box(6, 6, 12, 4))
    assert np.array_equal(mask_of(region, SCAN, BOX.shape), BOX)


def test_a_small_region_survives_rounding_and_shrinking():
    mask = mask_of((box(24.1, 4.1, 0.2, 0.2),), SCAN, (2, 3))
    assert np.argwhere(mask).tolist() == [[0, 2]]


@pytest.mark.parametrize(
    ("part", "message"),
    [(box(5, 5, 0, 3), "The box has no area"), (Painted(BOX.T), r"A mask has shape \(30, 20\)")],
)
def test_a_part_that_does_not_fit_is_refused(part, message):
    with pytest.raises(InputError, match=message):
        part.check(SCAN, BOX.shape)


def test_the_digest_tells_which_case_has_which_region():
    region = (box(1, 2, 3, 4),)
    assert digest_of([region, ()]) == digest_of([(box(1, 2, 3, 4),), ()])
    assert digest_of([region, ()]) != digest_of([(), region])
    assert digest_of([region]) != digest_of([(box(1, 2, 3, 5),)])
