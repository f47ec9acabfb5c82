"""In which direction a feature works. The record gets no value of it, and no small bin."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from xaudit.data.arrays import Mask, count
from xaudit.data.images.scan import IMAGE
from xaudit.data.tables.visits import HISTORY
from xaudit.evaluation.check import NotApplicable, check
from xaudit.record.finding import Curve
from xaudit.record.measures.explanations import IMPORTANCE
from xaudit.record.privacy import SUBJECTS_PER_BIN
from xaudit.xai_validation.checks.importance import most_important_first
from xaudit.xai_validation.explained import Explained, Outputs
from xaudit.xai_validation.settings import Explanations

_FEATURES_SUMMARISED = 10
_BINS = 5
_QUANTILES = {"low": 0.1, "median": 0.5, "high": 0.9}
_SHADE_OF_A_CATEGORY = -1.0


@dataclass(frozen=True, eq=False)
class _Bin:
    members: Mask
    shade: float  # from 0 for the lowest values to 1 for the highest


@check(of=Explained, fails_as=IMPORTANCE.name)
def attribution_summaries(explained: Explained, settings: Explanations, seed: int) -> Outputs:
    """Plots how the attributions of the main features change from low values to high ones."""
    explained.require_table()
    folds = [fold.by_class for fold in explained.attributions if fold.by_class is not None]
    if not folds:
        raise NotApplicable("the explainer gives attributions only for the predicted class")
    by_class = np.concatenate(folds)
    predictions = explained.sample.predictions
    names = explained.inputs.columns
    features = most_important_first(explained)
    features = features[~names[features].isin([IMAGE, HISTORY])]

    for feature in features[:_FEATURES_SUMMARISED]:
        bins = [
            bin_
            for bin_ in _bins(explained.inputs.iloc[:, feature])
            if count(predictions.subjects[bin_.members]) >= SUBJECTS_PER_BIN
        ]
        for target in predictions.targets:
            values = by_class[:, feature, target]
            series = {
                name: [float(np.quantile(values[bin_.members], quantile)) for bin_ in bins]
                for name, quantile in _QUANTILES.items()
            }
            series["shade"] = [bin_.shade for bin_ in bins]
            where = explained.where(feature=names[feature])
            where["class"] = predictions.classes[target]
            yield Curve(kind="attribution_summary", where=where, series=series)


def _bins(column: pd.Series) -> list[_Bin]:
    """Of a number by its rank, and of a category by its commonest levels. Gaps are in none."""
    if not is_numeric_dtype(column):
        commonest = pd.Index(column.value_counts().index[:_BINS])
        codes = commonest.get_indexer(column)
        return [_Bin(codes == code, _SHADE_OF_A_CATEGORY) for code in range(len(commonest))]
    quantiles = column.astype(float).rank(pct=True, method="average").to_numpy()
    codes = np.minimum(np.floor(quantiles * _BINS), _BINS - 1)
    filled = np.unique(codes[~np.isnan(codes)])
    shades = np.linspace(0, 1, len(filled)).tolist()
    return [_Bin(codes == code, shade) for code, shade in zip(filled, shades, strict=True)]
