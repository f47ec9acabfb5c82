"""What a check of explanations can be a check of, beside `Chosen` and `Explained`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from xaudit.data.arrays import Floats, Ints
from xaudit.data.images.resizing import resize
from xaudit.xai_validation.attribution import Explainer
from xaudit.xai_validation.explained import CaseScores, Chosen, Explained

_COARSE_SIDE = 12  # cells, so that scans which are only roughly aligned can be compared


@dataclass(frozen=True, eq=False)
class ExplainerPair:
    """Two explainers of one kind, both of tables or both of heatmaps, on the same cases."""

    first: Explained
    second: Explained


@dataclass(frozen=True, eq=False)
class AllExplainers:
    """Every explainer of one model, once each has been checked alone.

    Attributes:
        chosen: The cases that all of them explained.
        named: Those that the spec names.
        scores: Those that did not fail, with the scores for each case that their checks gave.
        smallest_group: The fewest subjects for which a level of a group gets a figure.
    """

    chosen: Chosen
    named: Sequence[Explainer]
    scores: Mapping[Explained, Sequence[CaseScores]]
    smallest_group: int


@dataclass(frozen=True, eq=False)
class Profile:
    """The size of each case's attributions, with its subject. A heatmap is made coarse."""

    sizes: Floats  # cases × features or cells
    subjects: Ints

    @staticmethod
    def of(explained: Explained) -> "Profile":
        """All that a comparison between cohorts needs of an explainer's work on one."""
        sizes = np.abs(explained.values)
        if explained.spatial:
            grid = (_COARSE_SIDE,) * (sizes.ndim - 1)
            sizes = np.array([resize(heatmap, grid).ravel() for heatmap in sizes])
        return Profile(sizes, explained.sample.predictions.subjects)


@dataclass(frozen=True, eq=False)
class ExplainerOnCohorts:
    """One explainer of one model, on each of several cohorts."""

    explainer: str
    profiles: Mapping[str, Profile]  # by cohort
    resamples: int
