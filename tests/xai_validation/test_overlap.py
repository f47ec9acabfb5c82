import numpy as np
import pytest
import quantus

from xaudit.xai_validation.overlap import overlaps


def by_name(heatmap, region):
    return {measure.name: value for measure, value in overlaps(heatmap, region, 0.5).items()}


def test_every_measure_by_hand():
    scores = by_name(np.array([[1, 0.6, 0.4, -9]]), np.array([[False, True, True, False]]))
    assert scores == pytest.approx(
        {
            "iou": 1 / 3,
            "box_accuracy": 0,
            "box_iou": 1 / 3,
            "pointing_game": 0,
            "relevance_mass": 0.5,
        }
    )


def test_an_iou_of_a_half_is_a_hit_and_a_plateau_hits_by_its_share():
    scores = by_name(np.array([[1.0, 0, 1, 0]]), np.array([[True, False, False, False]]))
    assert (scores["iou"], scores["box_accuracy"], scores["pointing_game"]) == (0.5, 1, 0.5)
    assert scores["box_iou"] == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("measure", "metric"),
    [("pointing_game", quantus.PointingGame), ("relevance_mass", quantus.RelevanceMassAccuracy)],
)
def test_a_measure_matches_quantus(measure, metric):
    maps = np.random.default_rng(0).random((20, 1, 8, 8))
    regions = np.zeros_like(maps)
    regions[..., 2:7, 1:6] = 1
    theirs = metric(disable_warnings=True)(
        None, maps, np.zeros(20, int), maps, regions, channel_first=True
    )
    ours = [by_name(heatmap[0], regions[0, 0] > 0)[measure] for heatmap in maps]
    assert ours == pytest.approx(np.array(theirs, float))


@pytest.mark.parametrize("value", [0.0, 1.0, -1.0])
def test_an_empty_or_constant_map_misses(value):
    assert set(by_name(np.full((4, 4), value), np.ones((4, 4), bool)).values()) == {0}
