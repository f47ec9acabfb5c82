import numpy as np
import pytest

import xaudit


@pytest.fixture(scope="module")
def result():
    labels = [0, 0, 1, 1] * 10
    scores = [0.1, 0.6, 0.7, 0.9] * 10
    site = np.repeat([1, 2], 20)
    return xaudit.score(labels, scores, groups={"site": site}, resamples=200, smallest_group=5)


@pytest.mark.parametrize("spelling", [0, 0.0, "0", np.int64(0)])
def test_a_class_is_found_however_its_number_is_spelt(result, spelling):
    assert result.finding("recall", class_=spelling).value == 0.5


def test_so_is_a_level(result):
    assert result.finding("recall", group="site", level=2).where["level"] == "2"


def test_the_keys_must_be_exactly_those_of_the_finding(result):
    assert len(result.select("recall", class_=...)) == 2
    assert result.select("recall", group="site") == []
    with pytest.raises(LookupError, match="0 findings match 'recall'"):
        result.finding("recall", class_=2)


def test_a_measure_is_known_by_name_and_alias_and_the_headline_comes_first(result):
    assert result.measure("sensitivity") is result.measure("recall")
    assert result.measure("faithfulness") is None
    assert result.to_frame().metric[0] == "auroc"
