import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from xaudit.data.tables.visits import earlier_visits
from xaudit.models.frameworks import XaiBioNet


def test_a_visit_sees_only_earlier_ones():
    table = pd.DataFrame({"x": [3.0, 1, 2, 9]})
    histories = earlier_visits(table, np.array([0, 0, 0, 1]), np.array([3, 1, 2, 1]))
    assert [history.rows.tolist() for history in histories] == [[1, 2], [], [1], []]


def test_the_lstm_learns_a_decline_that_no_single_visit_shows():
    rng = np.random.default_rng(0)
    ill = rng.integers(2, size=300)
    latest = rng.normal(size=300)
    first = latest + np.where(ill, 1, -1)
    table = pd.DataFrame({"score": np.append(first, latest)})
    subjects = np.tile(np.arange(300), 2)
    times = np.repeat([1, 2], 300)
    X = table.assign(earlier_visits=earlier_visits(table, subjects, times))[times == 2]

    model = XaiBioNet(backbones=()).fit(X[:200], ill[:200])
    assert roc_auc_score(ill[200:], model.predict_proba(X[200:])[:, 1]) > 0.95
