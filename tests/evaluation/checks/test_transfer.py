import numpy as np
import pytest
from check_targets import crashing, predictions_of, run, sizes
from scipy import stats

from xaudit.evaluation import metrics
from xaudit.evaluation.checks import transfer
from xaudit.evaluation.checks.transfer import drop_on_other_cohort
from xaudit.evaluation.targets import Transfer


def finding_of_50(ill_found, well=50):
    """Calls of 0 and 1 with no false alarm, so AUROC and balanced accuracy are (1 + recall) / 2."""
    labels = np.repeat([1, 0], [50, well])
    return predictions_of(labels, np.arange(len(labels)) < ill_found)


def test_the_drop_is_the_internal_figure_minus_the_external():
    auroc, balanced = run(drop_on_other_cohort, Transfer(finding_of_50(45), finding_of_50(25, 30)))
    assert (auroc.metric, balanced.metric) == ("auroc_drop", "balanced_accuracy_drop")
    assert (auroc.value, balanced.value) == pytest.approx((0.2, 0.2))
    assert (auroc.control, auroc.method, sizes(auroc)) == (0, "unpaired delong", (180, 180))

    # Each AUROC has a quarter of its recall's variance. The degrees of freedom are Welch's.
    variances = np.array([0.9 * 0.1, 0.5 * 0.5]) / 49 / 4
    dof = variances.sum() ** 2 / (variances**2 / [99, 79]).sum()
    assert auroc.p == pytest.approx(2 * stats.t.sf(0.2 / np.sqrt(variances.sum()), dof))


def test_another_prevalence_alone_costs_nothing():
    findings = run(drop_on_other_cohort, Transfer(finding_of_50(40), finding_of_50(40, well=200)))
    assert [finding.value for finding in findings] == pytest.approx([0, 0])


def test_a_cohort_of_one_class_has_no_drop():
    findings = run(drop_on_other_cohort, Transfer(finding_of_50(40), finding_of_50(40, well=0)))
    assert [finding.status for finding in findings] == ["undefined", "undefined"]


def test_a_crash_in_one_metric_costs_only_its_drop(monkeypatch):
    monkeypatch.setattr(transfer, "_COMPARED", (crashing(metrics.auroc), metrics.balanced_accuracy))
    findings = run(drop_on_other_cohort, Transfer(finding_of_50(45), finding_of_50(25)))
    assert [finding.status for finding in findings] == ["error", "ok"]
