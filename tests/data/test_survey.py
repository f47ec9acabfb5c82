import numpy as np
import pytest
from data_files import PIXELS, cohort_of, write_class_folders
from PIL import Image

from xaudit import InputError
from xaudit.data.images.scan import Reading, Scan
from xaudit.data.survey import survey_all


def test_twelve_bits_in_sixteen_are_not_read_as_black(tmp_path):
    write_class_folders(tmp_path)
    for path in tmp_path.glob("scans/*/s?.png"):
        twelve_bits = np.asarray(Image.open(path)).astype(np.uint16) * 16
        Image.fromarray(twelve_bits).save(path)
    scans = cohort_of(tmp_path, images="scans").scans
    assert sorted(round(float(scan.read().max()), 1) for scan in scans) == [0.5, 1]


@pytest.mark.parametrize(
    ("peak", "white"), [(0, 65535), (9, 255), (1023, 1023), (1024, 2047), (32768, 65535)]
)
def test_white_is_the_largest_value_of_the_bits_in_use(peak, white):
    scan = Scan.of(np.array([[0, peak]], np.uint16))
    (survey,) = survey_all([scan], [()], Reading(), slices=None)
    assert survey.scans[0].reading.white == white


def test_an_image_with_nan_is_refused():
    scan = Scan.of(np.where(PIXELS > 250, np.nan, 0.5))
    with pytest.raises(InputError, match="An image holds NaN"):
        survey_all([scan], [()], Reading(), slices=None)
