from hypothesis import example, given, settings
from hypothesis import strategies as st

import xaudit
from xaudit.data.spec import DataSpec
from xaudit.engine.spec import Spec
from xaudit.evaluation.settings import Evaluation, Protocol
from xaudit.fixtures.dementia import dementia_cohort
from xaudit.fixtures.faults import sound_model
from xaudit.models.spec import ModelSpec

TABLE = dementia_cohort(30)
WORDS = st.sampled_from(
    ["", "age", "sex", "diagnosis", "subject", "(", "{age}", "a:b", "x.npy", "image", "hold-out"]
)
PLAIN = st.booleans() | st.integers(-1, 3) | st.sampled_from([0.5, float("nan")]) | WORDS
VALUES = st.recursive(
    PLAIN,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=3,
)
TABLES = {
    None: Spec,
    "data": DataSpec,
    "model": ModelSpec,
    "protocol": Protocol,
    "evaluation": Evaluation,
}
KEYS = st.sampled_from(
    [(table, key) for table, schema in TABLES.items() for key in schema.model_fields]
)


@settings(max_examples=400)
@given(KEYS, VALUES)
@example(("model", "weights"), {})
def test_any_value_of_any_key_runs_or_is_refused_clearly(place, value):
    model = {"load": sound_model, "explainers": []}
    spec = {
        "data": {"table": TABLE, "label": "diagnosis", "subject": "subject"},
        "models": {"m": model},
    }
    spec |= {"protocol": {}, "evaluation": {"resamples": 200, "noise": [], "missing_inputs": []}}
    {None: spec, "model": model, **spec}[place[0]][place[1]] = value
    try:
        assert xaudit.run(spec, cache=False).findings
    except xaudit.InputError as error:
        assert str(error)  # noqa: PT017
