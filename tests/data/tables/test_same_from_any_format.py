"""A table gives the same audit from a file as from memory."""

import numpy as np
import pandas as pd
import pytest
from data_files import cohort_of
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import xaudit
from xaudit.data.tables.missing import USUAL_WORDS
from xaudit.data.tables.spellings import name_key

ROWS = 60
SCRIPTS = ["aeéßz", "αβεω", "мужй", "男女性", "مرض", "≥±µ°", '🧠,;"|']
KEYS = {"label": "dx", "subject": "id", "visit": "date", "groups": ["level"]}


@st.composite
def tables(draw):
    """A table and its missing codes."""
    rng = np.random.default_rng(draw(st.integers(0, 10_000)))
    word = st.text(draw(st.sampled_from(SCRIPTS)), min_size=1, max_size=4)
    word = word.filter(lambda text: text not in USUAL_WORDS)
    levels = draw(st.lists(word, min_size=2, max_size=3, unique_by=name_key))
    code = draw(st.sampled_from([-4, -99, 999, 888.8]))

    def with_some(value, values):
        return pd.Series(values).mask(rng.random(ROWS) < draw(st.sampled_from([0, 0.15])), value)

    truths = pd.Series(rng.random(ROWS) < 0.5, dtype=object)
    assay = pd.Series(rng.integers(200, 1700, ROWS), dtype=object)
    table = pd.DataFrame(
        {
            "id": [f"p{row // 2}" for row in range(ROWS)],
            "dx": np.arange(ROWS) // 2 % 2,
            "date": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.permutation(ROWS), "D"),
            "level": with_some(None, rng.choice(levels, ROWS)),
            levels[0] + " score": with_some(
                code, with_some(np.nan, rng.normal(25, 3, ROWS).round(3))
            ),
            "truth": with_some(None, truths).infer_objects(),
            "gene": with_some("UNK", rng.choice(["AA", "Aa", "aa"], ROWS)),
            "assay": with_some(">1700", assay).infer_objects(),
        }
    )
    if table["assay"].dtype == object:
        table["assay"] = table["assay"].astype("str")  # Parquet cannot mix numbers and text
    return table, [code, "UNK"]


def in_every_format(table, folder):
    table.to_csv(folder / "t.csv", index=False)
    table.to_excel(folder / "t.xlsx", index=False)
    table.to_parquet(folder / "t.parquet")
    return [folder / "t.csv", folder / "t.xlsx", folder / "t.parquet"]


def audited(table, model, **keys):
    spec = {
        "data": {"table": table, **keys},
        "models": {"m": model | {"explainers": []}},
        "evaluation": {"resamples": 200},
    }
    return xaudit.run(spec, cache=False)


@settings(max_examples=8)
@given(generated=tables())
def test_every_format_gives_the_same_cases(tmp_path, generated):
    table, codes = generated
    expected = cohort_of(table=table, missing=codes, **KEYS)
    assert expected.table["assay"].dtype.kind in "if"
    for path in in_every_format(table, tmp_path):
        cohort = cohort_of(table=path, missing=codes, **KEYS)
        assert cohort.digest() == expected.digest()
        pd.testing.assert_frame_equal(cohort.groups, expected.groups)
        np.testing.assert_array_equal(cohort.visits, expected.visits)


@settings(max_examples=2)
@given(generated=tables())
def test_every_format_gives_the_same_findings(tmp_path, generated):
    table, codes = generated
    table = table.assign(truth=table["truth"].astype(object).mask(table.index == 3))
    sources = [table.astype({"truth": "boolean"}), *in_every_format(table, tmp_path)]
    expected = audited(table, {"recipe": "logistic"}, missing=codes, **KEYS)
    for source in sources:
        result = audited(source, {"recipe": "logistic"}, missing=codes, **KEYS)
        assert result.findings == expected.findings
        assert result.flags == expected.flags


@pytest.mark.parametrize("dtype", ["str", object, "category"])
def test_untidy_text_and_dates_give_a_recipe_the_same_findings_from_memory(tmp_path, dtype):
    rng = np.random.default_rng(0)
    sex = pd.Series(rng.choice(["Male", "male", "Female", "Female ", "N/A"], 120))
    table = pd.DataFrame(
        {
            "sex": sex.astype(dtype),
            "wave": pd.to_datetime(rng.choice(["2019-03-01", "2020-03-01", "2021-03-01"], 120)),
            "x": rng.normal(size=120).round(2),
            "dx": (rng.random(120) < 0.2 + 0.6 * sex.str.lower().eq("male")).astype(int),
        }
    )
    expected = audited(table, {"recipe": "logistic"}, label="dx")
    assert "merged_spellings" in [flag.kind for flag in expected.flags]
    for path in in_every_format(table, tmp_path)[: 3 if dtype == "str" else 1]:
        result = audited(path, {"recipe": "logistic"}, label="dx")
        assert result.findings == expected.findings
        assert result.flags == expected.flags


def test_a_fitted_model_gets_a_dataframes_spellings_as_they_are():
    table = pd.DataFrame({"dx": [0, 1] * 10, "sex": ["Male", "male", "Female", "N/A"] * 5})
    assert set(cohort_of(table=table, label="dx").table["sex"]) == set(table["sex"])


def test_nullable_truth_values_keep_their_digest():
    table = pd.DataFrame({"dx": [0, 1, 0], "v": pd.array([True, None, False], dtype="boolean")})
    cohort = cohort_of(table=table, label="dx")
    assert cohort.with_truths_as_read().table["v"].dtype == object
    assert cohort.with_truths_as_read().digest() == cohort.digest()


@pytest.mark.parametrize("levels", [["ε3", "ε4"], ["Aa", "aa"], [False, True]])
def test_a_fitted_model_gets_from_a_file_what_it_was_fitted_on(tmp_path, levels):
    rng = np.random.default_rng(0)
    carrier = rng.integers(0, 2, 200)
    table = pd.DataFrame(
        {
            "v": pd.Series(np.array(levels, object)[carrier]).mask(np.arange(200) == 5),
            "noise": rng.normal(size=200).round(2),
            "dx": (rng.random(200) < 0.2 + 0.6 * carrier).astype(int),
        }
    )
    inputs = table[["v", "noise"]]
    encoder = OneHotEncoder(handle_unknown="ignore")
    model = make_pipeline(
        make_column_transformer((encoder, ["v"]), remainder="passthrough"), LogisticRegression()
    ).fit(inputs, table["dx"])
    table.to_csv(tmp_path / "t.csv", index=False)
    auroc = audited(tmp_path / "t.csv", {"load": model}, label="dx").finding("auroc").value
    assert auroc == pytest.approx(roc_auc_score(table["dx"], model.predict_proba(inputs)[:, 1]))
