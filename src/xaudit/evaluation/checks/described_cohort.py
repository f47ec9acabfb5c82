"""What the descriptions of a cohort share: its resamples, and the privacy floor."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from xaudit.data.arrays import Floats, Mask, count
from xaudit.data.cohort import Cohort
from xaudit.data.tables.levels import FEW_LEVELS, to_levels
from xaudit.evaluation.intervals import Estimate, Scale, from_resamples
from xaudit.evaluation.settings import Evaluation
from xaudit.evaluation.stats.bootstrap import bootstrap

_PLAIN_NO = ("0", "False")


class DescribedCohort:
    """A cohort under a bootstrap of its subjects, for means over some of its cases."""

    def __init__(self, cohort: Cohort, settings: Evaluation, seed: int) -> None:
        self._subjects = cohort.subjects
        self._privacy_floor = settings.privacy_floor
        self._weights = bootstrap(cohort.subjects, settings.resamples, seed)

    def sizes(self, rows: Mask) -> tuple[int, int]:
        """The numbers of cases and of subjects in these rows."""
        return int(rows.sum()), count(self._subjects[rows])

    def is_crowd(self, rows: Mask) -> bool:
        """Whether these are enough people to be described. Fewer could be recognised."""
        return count(self._subjects[rows]) >= self._privacy_floor

    def means(self, values: Floats | Mask, rows: Mask) -> Floats:
        """The mean of the values in these rows, then that in each resample."""
        return self._weights.take(rows).mean(values[rows])

    def estimate(self, values: Floats | Mask, rows: Mask, scale: Scale) -> Estimate:
        """The mean of the values in these rows, with its standard error."""
        return from_resamples(self.means(values, rows), scale, self.sizes(rows))

    def traits(self, column: pd.Series) -> Iterator[tuple[str, Mask]]:
        """The commonest levels or bands of a column that may be described, each with its rows.

        Of a column of yes and no, only the yes: the other follows from it.
        """
        levels = to_levels(column)
        commonest = pd.Series(levels.codes).value_counts().index[:FEW_LEVELS]
        for code in np.sort(commonest):
            level = levels.categories[code]
            rows = levels.codes == code
            is_plain_no = level in _PLAIN_NO and len(levels.categories) == 2
            if self.is_crowd(rows) and not is_plain_no and not rows.all():
                yield level, rows
