import pandas as pd
import pytest
from data_files import cohort_of, column_in_file

import xaudit
from xaudit import InputError
from xaudit.data.tables.spellings import find_levels


@pytest.mark.parametrize(
    "levels", [["AA", "Aa", "aa"], ["Bb", "bb"], ["CcEe", "CCee", "ccee"], ["A/a", "a/a"]]
)
def test_genotypes_stay_apart_as_inputs_classes_and_across_cohorts(tmp_path, levels):
    assert column_in_file(tmp_path, levels * 3).tolist() == levels * 3
    table = pd.DataFrame({"dx": levels, "gene": levels})
    positive = levels[0] if len(levels) == 2 else None
    main = table.assign(gene=levels[0])
    cohort = cohort_of(table=main, label="dx", positive=positive, others={"b": {"table": table}})
    assert set(cohort.classes) == set(cohort.table["gene"]) == set(levels)
    assert set(cohort.labels) == set(range(len(levels)))


@pytest.mark.parametrize(
    "counts", [{"Male": 5, "MALE": 5}, {"M": 6, "m": 5}, {"AD": 50, "ad": 2}, {"Yes": 2, "yes.": 1}]
)
def test_words_and_slips_are_merged(counts):
    levels = find_levels(counts, None)
    assert len(set(levels.of_spelling.values())) == len(levels.merged) == 1
    assert not levels.in_doubt


def test_short_codes_that_are_common_in_both_spellings_are_asked_about(tmp_path):
    cells = ["Mg", "mg", "Mg"] * 5
    with pytest.raises(InputError, match=r"'Mg', 'mg' are spelled nearly alike.*`spellings`"):
        column_in_file(tmp_path, cells)
    assert set(column_in_file(tmp_path, cells, spellings="merge")) == {"Mg"}
    assert column_in_file(tmp_path, cells, spellings="keep apart").tolist() == cells


def test_1_and_1_point_0_are_one_class_beside_a_word():
    table = pd.DataFrame({"dx": ["1", "1.0", "0.0", "0.0", "unknown"]})
    cohort = cohort_of(table=table, label="dx", labels={"unknown": ""})
    assert sorted(cohort.labels) == [0, 0, 1, 1]
    assert not cohort.respelled


def test_long_codes_are_not_rounded_into_one():
    codes = ["900000000000207008", "900000000000207009"]
    assert list(find_levels(dict.fromkeys(codes, 1), None).of_spelling.values()) == codes


def test_a_merge_is_flagged_without_quoting_a_cell():
    labels = ["yes"] * 18 + ["YES"] * 2 + ["no"] * 20
    result = xaudit.score(labels, [0.8] * 20 + [0.1] * 20, resamples=200)
    (flag,) = [flag for flag in result.flags if flag.kind == "merged_spellings"]
    assert "2 in 'label'" in flag.message
    assert "YES" not in flag.message
