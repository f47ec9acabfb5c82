import numpy as np
import pytest
from helpers import audit, risks, score

import xaudit
from xaudit import InputError
from xaudit.fixtures import faults
from xaudit.fixtures.dementia import dementia_cohort

ON_MEMORY = xaudit.Measure(
    "on_memory",
    label="Weight on memory",
    definition="The share of a case's attributions that falls on its memory score.",
    section="explanations",
    better="higher",
    broken_down=True,
)


@xaudit.check(of=xaudit.Explained, measures=[ON_MEMORY])
def on_memory(explained, settings, seed):
    sizes = np.abs(explained.values)
    memory = sizes[:, explained.inputs.columns.get_loc("memory_score")]
    scores = explained.scores(ON_MEMORY, memory / sizes.sum(axis=1), "share")
    yield scores.finding()
    yield scores


def audited_with(explainer):
    def explain(model, inputs, targets):
        return explainer(model, inputs, targets)

    return audit(
        faults.sound_model,
        dementia_cohort(100),
        explainers=[explain],
        groups=["sex"],
        checks=[on_memory],
        gate={"rule": [{"metric": "on_memory", "margin": 0.05}]},
    )


def test_a_check_of_explanations_reaches_the_report_and_the_gate_without_its_code(tmp_path):
    audited_with(faults.sound_explainer).save(sound := tmp_path / "sound")
    audited_with(faults.misaligned_explainer).save(misaligned := tmp_path / "misaligned")

    result = xaudit.load(sound)
    assert result.finding("on_memory", explainer="explain").value > 0.2
    assert result.select("on_memory", explainer="explain", group="sex", level="male")
    assert ON_MEMORY.label in result.to_html()

    def outcome(run):
        (check,) = (each for each in xaudit.gate(run, sound).checks if "on_memory" in each.name)
        return check.outcome

    assert (outcome(sound), outcome(misaligned)) == ("pass", "fail")


def test_a_bare_function_under_explanations_gets_each_explainer_and_cannot_alter_it():
    def vandal(explained, settings, seed):
        yield xaudit.Finding(metric="width", value=explained.values.shape[1])
        explained.values[:] = 0
        explained.attributions[0].values[:] = 0
        explained.sample.predictions.labels[:] = 0
        explained.sample.predictions.subjects[:] = 0
        explained.batches[0].cases["age"] = 0.0

    def run(*checks):
        explainers = [faults.sound_explainer, faults.misaligned_explainer]
        settings = {"cases": 20, "checks": list(checks)}
        table = dementia_cohort(60)
        return audit(faults.sound_model, table, explainers=explainers, explanations=settings)

    result = run(vandal)
    assert result.finding("width", explainer="misaligned_explainer").value == 12
    assert [each for each in result.findings if each.metric != "width"] == run().findings


def test_a_check_of_predictions_cannot_alter_them_either():
    def vandal(sample, settings, seed):
        sample.predictions.scores[:] = 0.5
        yield from ()

    table = risks(100).assign(other=lambda table: table.risk**2)
    plain = score(table, ["risk", "other"])
    assert score(table, ["risk", "other"], checks=[vandal]).findings == plain.findings


def test_what_is_no_check_is_refused_and_what_is_no_finding_is_an_error():
    with pytest.raises(InputError, match="is none"):
        score(risks(100), checks=[3])
    with pytest.raises(InputError, match="must be of"):
        score(risks(100), checks=[xaudit.check(of=dict)(lambda *_: [])])
    result = score(risks(100), checks=[lambda *_: [0.5]])
    assert "only Findings and Flags" in result.finding("check <lambda>").reason


def test_scores_of_different_cases_are_compared_on_those_that_both_have():
    @xaudit.check(of=xaudit.Explained, measures=[ON_MEMORY])
    def ages(explained, settings, seed):
        rows = np.arange(len(explained))
        kept = rows < 15 if explained.explainer.name == "sound_explainer" else rows >= 5
        yield explained.scores(ON_MEMORY, explained.inputs.age).take(kept)

    explainers = [faults.sound_explainer, faults.misaligned_explainer]
    result = audit(faults.sound_model, dementia_cohort(20), explainers=explainers, checks=[ages])
    difference = result.finding("on_memory_difference", explainer=..., versus=...)
    assert (difference.value, difference.cases) == (0, 10)


def test_what_a_folder_could_not_hold_costs_only_that_check():
    def unbounded(*_):
        yield xaudit.Finding(metric="share", value=1, where={"upto": np.inf})

    @xaudit.check(of=xaudit.Explained, measures=[ON_MEMORY])
    def infinite(explained, settings, seed):
        yield explained.scores(ON_MEMORY, np.full(len(explained), np.inf))

    table = dementia_cohort(40)
    result = audit(faults.sound_model, table, groups=["sex"], checks=[unbounded, infinite])
    errors = {finding.metric for finding in result.findings if finding.status == "error"}
    assert errors == {"check unbounded", "on_memory"}
