import numpy as np
import pandas as pd
import pytest
import torch
import vendors
from scipy.special import expit

import xaudit

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(RNG.normal(size=(80, 2)), columns=["memory", "unused"])
LABELS = (RNG.random(80) < expit(2 * TABLE.memory)).astype(int)
KINDS = {"not_repeatable", "depends_on_batch", "near_constant"}


def raised(result):
    return {flag.kind for flag in result.flags} & KINDS


def audit(model, **options):
    return xaudit.audit(model, TABLE, LABELS, **vendors.QUICK | options)


@pytest.mark.parametrize(
    ("model", "kind"),
    [
        (lambda table: expit(table.memory + RNG.normal(size=len(table))), "not_repeatable"),
        (lambda table: expit(table.memory - table.memory.mean() + 1), "depends_on_batch"),
    ],
)
def test_a_model_without_one_score_for_a_case_is_named_and_not_explained(model, kind):
    result = audit(model, explainers=["shap"])
    assert raised(result) == {kind}
    assert result.finding("faithfulness", explainer="shap").status == "undefined"
    assert not result.select("importance", explainer="shap", feature=...)


@pytest.mark.parametrize("offset", [0, -7])
def test_a_sound_model_is_not_flagged_even_for_a_rare_event(offset):
    assert raised(audit(lambda table: expit(table.memory + offset))) == set()


def test_a_network_that_wants_0_to_255_gets_a_hint():
    eight_bits = RNG.integers(0, 256, (12, 1, 8, 8), np.uint8)
    model = vendors.network(torch.tensor(eight_bits).float())
    result = xaudit.audit(model, eight_bits, [0, 1] * 6, **vendors.QUICK)
    (flag,) = [flag for flag in result.flags if flag.kind == "near_constant"]
    assert "255" in flag.message
    right = xaudit.audit(model, eight_bits, [0, 1] * 6, image={"scale": 255}, **vendors.QUICK)
    assert raised(right) == set()
