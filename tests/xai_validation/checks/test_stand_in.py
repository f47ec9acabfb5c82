import numpy as np
import pytest
from made_up_explanations import chosen_of, pixels_of, run, scan_cohort

from xaudit.xai_validation.checks.stand_in import stand_in_agreement


class BadlyImitated:
    """Calls a scan positive from a brightness of 0.5, and its stand-in only from 0.7."""

    def predict_proba(self, X):
        return pixels_of(X)[:, 0, 0]

    def imitate(self, X):
        return np.column_stack([np.full(len(X), 0.7), self.predict_proba(X)])


def test_a_stand_in_that_strays_agrees_on_the_other_cases():
    brightness = np.array([0.1, 0.2, 0.6, 0.8, 0.9])
    chosen = chosen_of(scan_cohort(brightness[:, None, None] * np.ones((5, 2, 2))), BadlyImitated())
    (finding,) = run(stand_in_agreement, chosen)
    assert (finding.value, finding.control) == pytest.approx((4 / 5, 3 / 5))
