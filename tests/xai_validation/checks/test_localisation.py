import numpy as np
import pytest
from made_up_explanations import explained_scans, run

from xaudit.xai_validation.checks.localisation import localisation
from xaudit.xai_validation.control_maps import central_blob

CENTRE = central_blob((16, 16)) >= 0.5 * central_blob((16, 16)).max()
CORNER = np.zeros((16, 16), bool)
CORNER[:4, :4] = True


def localise(heatmaps, regions, **cohort):
    return run(localisation, explained_scans(np.array(heatmaps, float), regions, **cohort))


def pictures(outputs):
    return {curve.where["picture"] for curve in outputs.curves("mean_map")}


def test_a_map_in_the_wrong_place_loses_to_the_central_blob():
    outputs = localise([CORNER] * 6, [CENTRE] * 6)
    iou = outputs.finding("iou")
    assert (iou.value, iou.control) == (0, 1)
    assert outputs.finding("iou_gain", versus="central blob").value == -1


def test_a_map_that_follows_the_region_beats_every_control():
    regions = [CORNER, CORNER[::-1]] * 3
    outputs = localise(regions, regions)
    gains = {gain.where["versus"]: gain.value for gain in outputs.findings("iou_gain")}
    assert gains == {"central blob": 1, "mean region": 0.5, "whole brain": 1}


def test_an_empty_map_is_a_miss_and_a_case_without_a_region_is_left_out():
    heatmaps = [CORNER, CORNER, 0 * CORNER, 0 * CORNER]
    hits = localise(heatmaps, [CORNER, CORNER, CORNER, None]).finding("pointing_game")
    assert hits.value == pytest.approx(2 / 3)
    assert hits.note == (
        "1 of 4 cases have no region and are left out; "
        "1 of 4 cases have an empty map and count as misses"
    )


def test_without_regions_the_overlap_is_not_known():
    assert localise([CORNER] * 4, None).finding("iou").status == "not_run"
    assert localise([CORNER] * 4, [None] * 4).finding("iou").status == "undefined"


def test_mean_maps_of_ten_subjects_are_shown():
    outputs = localise([CORNER] * 10, [CENTRE] * 10)
    assert pictures(outputs) == {"called b", "mean region", "central blob"}
    shades = np.reshape(outputs.curves("mean_map")[0].series["shade"], (28, 28))
    assert (shades[0, 0], shades[-1, -1]) == (1, 0)


@pytest.mark.parametrize("scans_each", [1, 2])
def test_mean_maps_of_nine_subjects_are_not(scans_each):
    subjects = np.repeat(np.arange(9), scans_each)
    maps = [CORNER] * len(subjects)
    assert pictures(localise(maps, maps, subjects=subjects)) == set()


def test_empty_maps_do_not_hide_one_persons_map_in_the_mean():
    maps = [CORNER] + [np.zeros_like(CORNER)] * 11
    assert "called b" not in pictures(localise(maps, [CENTRE] * 12))


def test_the_mean_region_needs_ten_subjects_who_have_one():
    assert pictures(localise([CORNER] * 12, [CENTRE] * 9 + [None] * 3)) == {"called b"}
