import logging

import numpy as np
import pandas as pd
import pytest
from check_targets import (
    bounds,
    bounds_from,
    case_weights,
    cohort_with,
    fold_of,
    model_of,
    only,
    run,
    sizes,
    trial_of,
    weighted_means,
    why_not,
)
from helpers import audit, outcome

from xaudit.data.arrays import column_of
from xaudit.data.images.scan import Scan
from xaudit.evaluation.checks.robustness import missing_inputs, noisy_features, noisy_scans
from xaudit.evaluation.intervals import Undefined
from xaudit.fixtures import faults
from xaudit.models.view.image_spec import ImageSpec

SUBJECTS = np.arange(80) // 2
LABELS = SUBJECTS % 2
AGES = cohort_with(LABELS, {"age": np.arange(80) % 20 + 100.0 * LABELS}, SUBJECTS)


def sound(inputs):
    return np.where(inputs.age > 60, 0.9, 0.1)


def brittle(inputs):
    """It calls everyone well whose age is not a whole number."""
    return np.where(inputs.age % 1 == 0, sound(inputs), 0.1)


def recording(inputs_seen, features, **fields):
    def guess(inputs):
        inputs_seen.append(inputs)
        return np.full(len(inputs), 0.5)

    return model_of(guess, features, **fields)


def summary(findings):
    return [(finding.metric, finding.where, finding.value) for finding in findings]


def costs(where, value):
    return [(name, where, value) for name in ("auroc_loss", "accuracy_loss", "decisions_changed")]


def test_a_sound_model_loses_nothing_at_any_level_of_noise():
    findings = run(noisy_features, trial_of(AGES, model_of(sound, ["age"])))
    assert summary(findings) == costs({"noise": 0.05}, 0) + costs({"noise": 0.1}, 0)


def test_a_brittle_model_loses_all_the_ill():
    findings = run(noisy_features, trial_of(AGES, model_of(brittle, ["age"])), noise=[0.1])
    assert summary(findings) == costs({"noise": 0.1}, 0.5)
    changed = weighted_means(LABELS, case_weights(SUBJECTS))
    assert bounds(findings[2]) == bounds_from(changed, "rate", (80, 40))


def test_with_pooling_the_costs_are_those_of_subjects():
    trial = trial_of(AGES, model_of(brittle, ["age"]))
    findings = run(noisy_features, trial, noise=[0.1], pool=True)
    assert summary(findings) == costs({"noise": 0.1}, 0.5)
    assert {sizes(finding) for finding in findings} == {(40, 40)}


def test_noise_is_scaled_by_each_folds_training_cases_and_differs_between_folds():
    ages = np.concatenate([np.linspace(-1, 1, 1000), np.linspace(-50, 50, 1000)])
    first = range(1000)
    second = range(1000, 2000)
    seen = []
    cohort = cohort_with([0, 1] * 1000, {"age": ages})
    trial = trial_of(
        cohort, recording(seen, ["age"]), fold_of(second, first), fold_of(first, second)
    )
    run(noisy_features, trial, noise=[0.2])
    on_first = seen[-2].age - ages[first]
    on_second = seen[-1].age - ages[second]
    assert on_first.std() == pytest.approx(0.2 * ages[second].std(), rel=0.08)
    assert on_second.std() == pytest.approx(0.2 * ages[first].std(), rel=0.08)
    assert abs(on_first.corr(on_second)) < 0.1


def test_noise_is_undefined_without_a_continuous_feature():
    trial = trial_of(cohort_with(LABELS, {"age": 100 * LABELS}), model_of(sound, ["age"]))
    with pytest.raises(Undefined, match="no feature is continuous"):
        run(noisy_features, trial)


def test_a_model_that_ignores_blanks_loses_nothing():
    cohort = cohort_with(LABELS, {f"copy {number}": LABELS * 1.0 for number in range(10)})
    model = model_of(lambda inputs: inputs.mean(axis=1), list(cohort.table))
    assert summary(run(missing_inputs, trial_of(cohort, model))) == costs({"missing": 0.1}, 0)


def test_a_model_that_takes_a_blank_for_health_loses_those_cases():
    seen = []

    def recorded(inputs):
        seen.append(inputs)
        return sound(inputs)

    findings = run(
        missing_inputs, trial_of(AGES, model_of(recorded, ["age"])), missing_inputs=[0.5]
    )
    missed = np.mean(seen[-1].age.isna() & (LABELS == 1))
    assert missed > 0.1
    assert summary(findings) == costs({"missing": 0.5}, pytest.approx(missed))


def scans_of(values):
    """Each scan is half black, and half of one value."""
    return column_of(Scan(np.array([[[0, 0], [value, value]]], np.float32)) for value in values)


def test_the_stated_share_of_cells_is_blanked_and_no_scan():
    columns = {"age": np.arange(2000.0), "smokes": [True, False] * 1000, "sex": ["f", "m"] * 1000}
    cohort = cohort_with([0, 1] * 1000, columns, scans=scans_of(np.ones(2000)))
    seen = []
    folds = [fold_of([], range(1000)), fold_of([], range(1000, 2000))]
    trial = trial_of(cohort, recording(seen, [*columns, "image"]), *folds)
    run(missing_inputs, trial, missing_inputs=[0.3])
    blanked = pd.concat(seen[-2:])
    assert blanked.isna().mean().tolist() == pytest.approx([0.3, 0.3, 0.3, 0], abs=0.03)
    assert blanked.smokes.dtype == float
    assert not seen[-2].isna().equals(seen[-1].isna())


def test_a_model_that_refuses_blanks_has_not_crashed(caplog):
    trial = trial_of(AGES, model_of(lambda inputs: inputs.age / 200, ["age"]))
    with caplog.at_level(logging.DEBUG, logger="xaudit"):
        (finding,) = run(missing_inputs, trial)
    assert summary([finding]) == [("auroc_loss", {"missing": 0.1}, None)]
    assert finding.status == "not_run"
    assert "With missing inputs" in caplog.text


VIEW = ImageSpec(size=(2, 2))
PICTURES = cohort_with(LABELS, subjects=SUBJECTS, scans=scans_of(0.2 + 0.6 * LABELS))


def pixels_of(inputs):
    return np.array([scan.pixels()[0] for scan in inputs.image])


def by_brightness(inputs):
    return np.where(pixels_of(inputs)[:, 1, 0] > 0.5, 0.9, 0.1)


def test_a_sound_network_loses_nothing_on_any_fold():
    folds = [fold_of([], range(50, 80)), fold_of([], range(50))]
    trial = trial_of(PICTURES, model_of(by_brightness, ["image"], view=VIEW), *folds)
    findings = run(noisy_scans, trial, noisy_scans=30)
    assert summary(findings) == costs({"image_noise": 0.05}, 0) + costs({"image_noise": 0.1}, 0)
    assert {sizes(finding) for finding in findings} == {(30, 30)}


def test_a_network_that_needs_a_black_background_loses_all_the_ill():
    def needs_black(inputs):
        return np.where(pixels_of(inputs)[:, 0, 0] == 0, by_brightness(inputs), 0.1)

    trial = trial_of(PICTURES, model_of(needs_black, ["image"], view=VIEW))
    findings = run(noisy_scans, trial, noise=[0.1])
    assert only(findings, "auroc_loss", {"image_noise": 0.1}).value == 0.5


@pytest.mark.parametrize(("scans", "batches"), [(32, [32]), (33, [17, 16]), (65, [22, 22, 21])])
def test_scans_go_in_batches_of_at_most_32_each_with_its_own_noise(scans, batches):
    seen = []
    cohort = cohort_with(np.arange(scans) % 2, scans=scans_of(np.ones(scans)))
    trial = trial_of(cohort, recording(seen, ["image"], view=VIEW))
    seen.clear()
    run(noisy_scans, trial, noise=[0.2])
    assert [len(inputs) for inputs in seen] == batches
    background = np.concatenate([pixels_of(inputs)[:, 0] for inputs in seen])
    assert len(np.unique(background)) == background.size
    assert background.std() == pytest.approx(0.2 * 0.5, rel=0.25)


def test_a_fold_of_one_scan_gets_noise_too():
    folds = [fold_of([], range(79)), fold_of([], [79])]
    trial = trial_of(PICTURES, model_of(by_brightness, ["image"], view=VIEW), *folds)
    assert {sizes(finding) for finding in run(noisy_scans, trial)} == {(80, 40)}


def test_each_check_needs_its_kind_of_input():
    with_table = cohort_with(LABELS, {"age": AGES.table.age}, scans=PICTURES.scans)
    network = trial_of(with_table, model_of(by_brightness, ["image"], view=VIEW))
    assert "no features" in why_not(noisy_features, network)
    assert "no features" in why_not(missing_inputs, network)
    assert "no scans" in why_not(noisy_scans, trial_of(AGES, model_of(sound, ["age"])))


def test_one_feature_of_several_is_enough():
    cohort = cohort_with(LABELS, {"age": AGES.table.age, "unused": 0})
    assert len(run(noisy_features, trial_of(cohort, model_of(sound, ["age"])))) == 6


def test_each_check_can_be_switched_off():
    table = trial_of(AGES, model_of(sound, ["age"]))
    network = trial_of(PICTURES, model_of(by_brightness, ["image"], view=VIEW))
    assert why_not(noisy_features, table, noise=[]) == "`noise` lists no level"
    assert why_not(noisy_scans, network, noise=[]) == "`noise` lists no level"
    assert why_not(missing_inputs, table, missing_inputs=[]) == "`missing_inputs` lists no share"


def test_an_audit_fails_a_model_that_noise_breaks():
    def whole_years_only(table):
        return np.where(table.age % 1 == 0, faults.sound_model(table), 0.5)

    result = audit({"sound": faults.sound_model, "brittle": whole_years_only}, explainers=[])
    assert outcome(result, "Robustness", "sound") == "holds"
    assert outcome(result, "Robustness", "brittle") == "fails"
