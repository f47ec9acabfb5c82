import pytest
from data_files import BOXES_CSV, cohort_of, saved, write_class_folders

from xaudit import InputError
from xaudit.data.regions.boxes import read_boxes

HEADER = "image,x_min,y_min,x_max,y_max\n"


def test_corners_come_row_first_and_a_row_of_blanks_is_no_box(tmp_path):
    ((image, box),) = read_boxes(saved(tmp_path, HEADER + "a.png,,,,\nb.png,1,2,3,4\n"))
    assert image == "b.png"
    assert box.points.tolist() == [[2, 1], [4, 3]]


@pytest.mark.parametrize(
    ("row", "message"),
    [("a.png,1,2,,4", "data row 1: a corner is empty"), ("a.png,0,0,0.5,1", "Give them in pixels")],
)
def test_a_box_that_leaves_doubt_is_refused(tmp_path, row, message):
    with pytest.raises(InputError, match=message):
        list(read_boxes(saved(tmp_path, HEADER + row)))


def test_a_box_outside_its_image_is_named(tmp_path):
    write_class_folders(tmp_path)
    saved(tmp_path, BOXES_CSV.replace(";18;", ";180;"), "boxes.csv")
    with pytest.raises(InputError, match="data row 1, lies outside its image of 30 × 20"):
        cohort_of(tmp_path, images="scans", regions="boxes.csv")
