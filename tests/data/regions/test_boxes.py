from unicodedata import normalize

import pytest
from data_files import BOXES_CSV, cohort_of, saved, write_class_folders

from xaudit import InputError
from xaudit.data.regions.boxes import read_boxes
from xaudit.data.regions.matching import read_regions
from xaudit.data.spec import Source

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


CLEAN = HEADER + "Jörg 1.png,6,4,18.5,10\nb.png,120,300,1480,1210\n"
CORNERS = [[[4, 6], [10, 18.5]], [[300, 120], [1210, 1480]]]
GERMAN = CLEAN.replace(",", ";").replace("18.5", "18,5")
POINTED_THOUSANDS = CLEAN.replace("18.5", "18").replace("1480", "1.480").replace("1210", "1.210")


def corners_in(folder, content, **keys):
    images = [folder / "Jörg 1.png", folder / "b.png"]
    regions, strays = read_regions(
        saved(folder, content), images, folder, Source(table="t", **keys)
    )
    assert strays == 0
    return [box.points.tolist() for (box,) in regions]


VARIANTS = {
    "clean": CLEAN,
    "byte-order mark and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "UTF-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "accents as macOS stores them": normalize("NFD", CLEAN),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1480", "1.480"),
    "thousands commas": CLEAN.replace("1480", '"1,480"'),
    "a title and empty rows": "Lesions, 2024\n\n" + CLEAN + ",,,,\n\n",
    "padding": CLEAN.replace(",", " , "),
    "full-width digits": CLEAN.replace("300", "３００"),
    "a header in words": CLEAN.replace(HEADER, "Image,X Min,Y Min,xmax,y-max\n"),
    "other columns first": "".join(f"x{n},{row}\n" for n, row in enumerate(CLEAN.splitlines())),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_table_as_people_save_it_gives_the_same_boxes(tmp_path, name):
    assert corners_in(tmp_path, VARIANTS[name]) == CORNERS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (POINTED_THOUSANDS, "set `decimal`"),
        (CLEAN.replace("300", "300 px"), "data row 2: '300 px' is not a number"),
        (CLEAN.replace("b.png", ""), "data row 2: the box names no image"),
        (CLEAN.replace("y_max", "height"), "no column 'y_max'"),
    ],
)
def test_a_table_that_leaves_doubt_names_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        corners_in(tmp_path, content)


def test_the_keys_of_the_cases_settle_only_what_the_boxes_leave_open(tmp_path):
    assert corners_in(tmp_path, POINTED_THOUSANDS, decimal=",")[1] == CORNERS[1]
    assert corners_in(tmp_path, CLEAN, decimal=",") == CORNERS
    assert corners_in(tmp_path, CLEAN.encode("mac-roman"), encoding="mac-roman") == CORNERS
