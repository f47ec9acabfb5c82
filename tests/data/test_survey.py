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


def whites(pictures, **reading):
    scans = [Scan.of(picture.astype(np.uint16)) for picture in pictures]
    surveys = survey_all(scans, [()] * len(scans), Reading(**reading), slices=None)
    return [survey.scans[0].reading.white for survey in surveys]


TWELVE_BITS = PIXELS * 16.0


def marked(where, value):
    picture = TWELVE_BITS.copy()
    picture[where] = value
    return picture


@pytest.mark.parametrize(
    ("odd", "count", "own_white"),
    [
        (marked(np.s_[3, 3], 65535), 1, 4095),
        (marked(np.s_[3, 3], 65535), 12, 4095),
        (marked(np.s_[3, 3], 5000), 1, 4095),
        (marked(np.s_[:3, :3], 20_000), 1, 4095),
        (TWELVE_BITS * 16, 1, 65535),
        (TWELVE_BITS * 16, 2, 65535),
        (TWELVE_BITS * 2, 1, 8191),
        (TWELVE_BITS / 16, 1, 4095),
    ],
)
def test_no_odd_pixel_or_file_changes_the_scale_of_the_others(odd, count, own_white):
    assert whites([odd] * count + [TWELVE_BITS] * 20) == [own_white] * count + [4095] * 20


def test_the_few_pictures_with_a_bright_lesion_share_the_scale_of_the_others():
    with_lesion = marked(np.s_[:4, :4], 16_000)
    assert set(whites([with_lesion] * 2 + [TWELVE_BITS] * 30)) == {16383}


def test_a_window_that_misses_every_image_is_refused():
    with pytest.raises(InputError, match="from 0 to 4080, and `intensity` leaves it"):
        whites([TWELVE_BITS] * 2, intensity=(-1000, -100))
