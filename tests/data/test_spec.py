import pytest

from xaudit.data.spec import DataSpec
from xaudit.record.finding import as_text


def test_one_class_has_one_spelling():
    assert [as_text(value) for value in (1, 1.0, " 1 ", 0.5)] == ["1", "1", "1", "0.5"]


def test_class_folders_bring_their_own_columns():
    spec = DataSpec(images="scans", regions="boxes.csv")
    assert (spec.label, spec.image, spec.regions) == ("label", "image", ["boxes.csv"])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"table": None}, "give either `table`, or `images`"),
        ({"images": "scans"}, "give either `table`, or `images`"),
        ({"axes": "SIL"}, "one letter from each"),
        ({"axes": "SPLR"}, "one letter from each"),
        ({"intensity": [5, 5]}, "the lower first"),
        ({"features": ["a"], "drop": ["b"]}, "not both"),
        ({"image": "i", "atlas": "a.nii"}, "go together"),
        ({"regions": "boxes.csv"}, "need `image`"),
        ({"visit": "v"}, "needs `subject`"),
        ({"intersections": [["sex"]]}, "at least two columns"),
    ],
)
def test_keys_that_do_not_go_together_are_refused(keys, message):
    with pytest.raises(ValueError, match=message):
        DataSpec(**{"table": "t.csv", "label": "y"} | keys)
