import os

import numpy as np
import pandas as pd
import pytest
from data_files import PIXELS, cohort_of, write_class_folders
from PIL import Image

from xaudit import InputError
from xaudit.data import survey


def content(cohort):
    """All that a cohort's images decide."""
    arrays = [cohort.rows, cohort.subjects, cohort.likeness]
    return cohort.digest(), [array.tolist() for array in arrays]


def test_a_missing_image_is_refused_or_counted(tmp_path):
    write_class_folders(tmp_path)
    table = pd.DataFrame({"y": [0, 1, 1], "n": ["s0", "s1", "s9"]})
    keys = {"table": table, "label": "y", "image": "scans/{y}/{n}.png"}
    with pytest.raises(InputError, match="data row 3: there is no image"):
        cohort_of(tmp_path, **keys)
    assert cohort_of(tmp_path, **keys, missing_images="leave out").imageless == {"main": 1}


def test_each_cohort_keeps_its_own_images_beside_unlabelled_rows(tmp_path):
    write_class_folders(tmp_path)
    table = pd.DataFrame({"y": [0, 1, None], "file": ["scans/0/s0.png", "scans/1/s1.png", None]})
    others = {"other": {"table": table.iloc[::-1]}}
    cohort = cohort_of(tmp_path, table=table, label="y", image="file", others=others)
    assert len(cohort) == 4
    assert [scan.source.name for scan in cohort.scans] == [f"s{y}.png" for y in cohort.labels]


def test_scans_are_decoded_again_only_when_their_bytes_or_their_reading_change(
    tmp_path, monkeypatch
):
    for number in range(4):
        file = tmp_path / f"scans/{number % 2}/{number}.bmp"
        file.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.roll(PIXELS, number)).save(file)
    decoded = []
    survey_one = survey._survey

    def counting(scan, region, slices):
        decoded.append(scan)
        return survey_one(scan, region, slices)

    monkeypatch.setattr(survey, "_survey", counting)

    def scans_decoded(**keys):
        fresh = cohort_of(tmp_path, images="scans", **keys)
        decoded.clear()
        cached = cohort_of(tmp_path, images="scans", cached=True, **keys)
        assert content(cached) == content(fresh)
        return len(decoded)

    assert scans_decoded() == 4
    assert scans_decoded() == 0
    assert scans_decoded(rotate=90) == 4

    # The last file becomes a copy of the first, and keeps its size and date.
    before = file.stat()
    Image.fromarray(PIXELS).save(file)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert file.stat().st_size == before.st_size
    assert scans_decoded() == 4
