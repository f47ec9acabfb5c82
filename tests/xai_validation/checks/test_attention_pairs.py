import numpy as np
from made_up_explanations import explained_table, normal_table, run

from xaudit.xai_validation.attribution import Attribution
from xaudit.xai_validation.checks.attention_pairs import attention_pairs


def test_the_plot_shows_a_planted_pair_among_the_forty_most_attended_features():
    values = np.tile(np.arange(42.0), (4, 1))
    pairs = np.zeros((42, 42))
    pairs[41, 2] = 1
    explained = explained_table(
        lambda batch: Attribution(values, attention_pairs=pairs),
        normal_table(4, 42),
        model=lambda table: np.full(len(table), 0.9),
    )
    (curve,) = run(attention_pairs, explained)
    assert list(curve.series) == [f"x{feature}" for feature in range(2, 42)]
    assert curve.series["x41"] == [1] + [0] * 39
