import numpy as np
import pandas as pd

from xaudit.data.tables.visits import earlier_visits


def test_a_row_sees_one_row_of_each_earlier_visit_of_its_own_subject():
    subjects = np.array([0, 0, 1, 0, 0])
    times = np.array([3, 2, 1, 2, 1])
    history = earlier_visits(pd.DataFrame({"x": range(5)}), subjects, times)
    assert [visits.rows.tolist() for visits in history] == [[4, 1], [4], [], [4], []]
