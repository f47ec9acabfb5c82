import numpy as np
import pandas as pd
import pytest
from made_up_explanations import explained_table, normal_table, run, true_terms
from scipy.special import expit

import xaudit
from xaudit.evaluation.intervals import Undefined
from xaudit.xai_validation import clustering
from xaudit.xai_validation.checks.subgroups import attribution_subgroups
from xaudit.xai_validation.targets import AllExplainers


def search(explained):
    target = AllExplainers(explained, [explained.explainer], {explained: []}, smallest_group=10)
    return run(attribution_subgroups, target, subgroups=True)


@pytest.fixture
def with_small_cluster(monkeypatch):
    """Runs the check as if the clustering had set the last cases apart."""

    def run_check(size, table=None, null_silhouette=0.1, **cohort):
        def discover(embedding, methods, seed):
            cases = len(embedding)
            result = clustering.Clustering(
                points=embedding[:, :2],
                clusters=np.where(np.arange(cases) < cases - size, 0, 1),
                silhouettes=np.full(cases, 0.8),
                null_silhouettes=np.full(19, null_silhouette),
                stability=np.ones(3),
                null_stability=0.5,
            )
            return dict.fromkeys(methods, result)

        monkeypatch.setattr(clustering, "discover", discover)
        if table is None:
            table = normal_table(60)
        explainer = np.random.default_rng(0).normal(size=table.shape)
        return search(explained_table(explainer, table, lambda rows: expit(rows.x0), **cohort))

    return run_check


def shown_subgroups(outputs):
    (curve,) = outputs.curves("subgroup_map")
    in_findings = {output.where.get("subgroup") for output in outputs} - {None}
    assert set(curve.series["subgroup"]) - {0} == in_findings
    return in_findings


def test_a_subgroup_of_ten_is_profiled(with_small_cluster):
    outputs = with_small_cluster(10)
    assert shown_subgroups(outputs) == {1, 2}
    feature = normal_table(60).x0
    z_score = (feature[50:].mean() - feature.mean()) / feature.std()
    profile = outputs.finding("subgroup_profile", subgroup=2, feature="x0")
    assert profile.value == pytest.approx(z_score)


def test_a_subgroup_of_nine_is_not(with_small_cluster):
    assert shown_subgroups(with_small_cluster(9)) == {1}


def test_ten_cases_of_nine_subjects_are_not(with_small_cluster):
    # Classes are sampled in proportion, so a subject with a case of each can be drawn twice.
    subjects = [*np.repeat(np.arange(60), 2), *range(60, 69), 68]
    labels = [0] * 129 + [1]
    outputs = with_small_cluster(10, normal_table(130), subjects=subjects, labels=labels)
    assert shown_subgroups(outputs) == {1}


def test_a_feature_that_only_nine_members_have_gets_no_figure(with_small_cluster):
    table = normal_table(60)
    table.loc[59, "x1"] = np.nan
    outputs = with_small_cluster(10, table)
    assert outputs.finding("subgroup_profile", subgroup=2, feature="x1").value is None
    assert outputs.finding("subgroup_profile", subgroup=1, feature="x1").subjects == 50


def test_clusters_that_noise_matches_are_no_subgroups(with_small_cluster):
    outputs = with_small_cluster(20, null_silhouette=0.8)
    assert outputs.finding("subgroups").value == 1
    assert not outputs.findings("subgroup_share")


def test_fewer_than_fifty_subjects_are_undefined():
    with pytest.raises(Undefined, match="50 explained subjects"):
        search(explained_table(true_terms, normal_table(49)))


def test_planted_subgroups_are_recovered():
    rng = np.random.default_rng(0)
    kinds = rng.integers(3, size=150)
    table = pd.DataFrame(rng.normal(size=(150, 4)) + 8 * np.eye(4)[kinds]).add_prefix("x")
    labels = (rng.random(150) < np.array([0.1, 0.5, 0.9])[kinds]).astype(int)

    def model(rows):
        return expit(0.2 * (rows.x2 - rows.x0) + 0.1 * rows.x1)

    result = xaudit.audit(model, table, labels, explanations={"subgroups": True})
    assert result.finding("subgroups").value == 3
    shares = [finding.value for finding in result.select("subgroup_share", subgroup=...)]
    assert shares == pytest.approx(sorted(np.bincount(kinds) / 150, reverse=True), abs=0.02)
    assert "UMAP projection, binned" in result.to_html()
