import numpy as np
import pytest
from check_targets import predictions_of, run

from xaudit.evaluation.checks.sample_size import sample_size
from xaudit.evaluation.targets import ModelsOnCohort


def of_sizes(healthy, ill, visits=1):
    labels = np.repeat([0, 1], [healthy * visits, ill * visits])
    return predictions_of(labels, labels, subjects=np.arange(len(labels)) // visits)


def flags(*models):
    return run(sample_size, ModelsOnCohort(dict(zip("mn", models, strict=False))))


@pytest.mark.parametrize(
    ("ill", "severities"), [(100, []), (99, ["low"]), (30, ["low"]), (29, ["medium"])]
)
def test_the_limits_are_100_and_30_subjects(ill, severities):
    assert [flag.severity for flag in flags(of_sizes(150, ill))] == severities


def test_the_rarest_class_is_counted_in_subjects():
    (flag,) = flags(of_sizes(40, 60, visits=3))
    assert flag.kind == "small_sample"
    assert flag.message == (
        "Class 'a' was tested on only 40 subjects. With fewer than about 100, intervals are wide "
        "and calibration is hard to judge."
    )


def test_the_model_with_the_fewest_cases_decides():
    (flag,) = flags(of_sizes(150, 150), of_sizes(5, 1))
    assert flag.message.startswith("Class 'b' was tested on only 1 subject. ")
