import numpy as np
from made_up_explanations import chosen_of, explain, pixels_of, run, scan_cohort
from scipy.special import expit

from xaudit.xai_validation.checks.heatmap_faithfulness import heatmap_faithfulness


def test_a_map_that_avoids_the_lesion_scores_below_its_displaced_copy():
    lesions = np.zeros((12, 16, 16))
    lesions[:, 2:6, 2:6] = 1
    nearness = -np.hypot(*(np.indices((16, 16)) - 3.5))

    def model(table):
        return expit(4 * pixels_of(table)[:, 2:6, 2:6].mean(axis=(1, 2)))

    chosen = chosen_of(scan_cohort(lesions), model)
    right = run(heatmap_faithfulness, explain(chosen, [nearness] * 12), steps=4)
    wrong = run(heatmap_faithfulness, explain(chosen, [-nearness] * 12), steps=4)
    # The curves part at once and meet only at their ends, which gives 1 - 1 / steps.
    assert abs(right.finding("faithfulness").value - 0.75) < 0.05
    assert abs(wrong.finding("faithfulness").value + 0.75) < 0.05
    assert wrong.finding("faithfulness_gain").high < 0 < right.finding("faithfulness_gain").low
    rival = right.finding("faithfulness_of_displaced_map")
    assert abs(right.finding("faithfulness").control - rival.value) < 1e-9
