"""A classifier in XGBoost's own JSON or UBJSON."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from xgboost import XGBClassifier


def read(path: Path) -> "XGBClassifier":
    from xgboost import XGBClassifier

    classifier = XGBClassifier()
    classifier.load_model(path)
    return classifier
