import numpy as np
import pytest

from xaudit.data.images import near_duplicates
from xaudit.data.images.near_duplicates import alike, thumbnail
from xaudit.data.images.scan import Scan
from xaudit.fixtures.mri import mri_cohort


def thumbnails(images):
    return np.stack([thumbnail(Scan.of(image).read()) for image in images])


@pytest.mark.parametrize("block", [1024, 50])
def test_likeness_links_visits_flips_and_turns_but_not_different_people(monkeypatch, block):
    monkeypatch.setattr(near_duplicates, "_BLOCK", block)
    images = list(mri_cohort(60, visits=2)["image"])
    images += [images[0][::-1], np.rot90(images[2]), images[4].T]
    groups = alike(thumbnails(images), files=np.arange(len(images)))
    assert groups.tolist() == [*np.arange(120) // 2, 0, 1, 2]


def test_blank_images_are_linked_only_as_slices_of_one_file():
    assert alike(thumbnails(np.ones((3, 8, 8))), files=np.array([5, 7, 5])).tolist() == [0, 1, 0]


def test_likeness_is_the_best_correlation_over_the_eight_views_of_the_pixels():
    some, others = np.random.default_rng(0).random((2, 3, 1, 48, 48))
    views = [
        thumbnails(np.rot90(side, turns, axes=(2, 3)))
        for side in (some, some[..., ::-1])
        for turns in range(4)
    ]
    by_view = np.einsum("vaij,bij->vab", np.array(views, float), thumbnails(others))
    correlations = near_duplicates._correlations(thumbnails(some), thumbnails(others))
    assert correlations == pytest.approx(by_view.max(axis=0), abs=1e-3)
