from sklearn.neighbors import KNeighborsClassifier

import xaudit
from xaudit.fixtures.dementia import dementia_cohort


def test_an_audit_picks_the_useful_setting_in_each_fold():
    data = {"table": dementia_cohort(300), "label": "diagnosis", "subject": "subject"}
    model = {"recipe": KNeighborsClassifier(), "tune": {"n_neighbors": [1, 25]}, "explainers": []}
    result = xaudit.run({"data": data, "models": {"m": model}})
    assert result.results.models["m"].tuned["main"] == [{"n_neighbors": 25}] * 5
