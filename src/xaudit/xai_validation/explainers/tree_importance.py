"""The importances that an ensemble of trees keeps from its training."""

import numpy as np

from xaudit.evaluation.intervals import Undefined
from xaudit.models.capabilities import HasTreeImportances, has
from xaudit.xai_validation.attribution import Attribution, Batch, explainer


@explainer("tree-importance", "the trees' own importances", signed=False, per_case=False)
def tree_importance(batch: Batch) -> Attribution:
    """The same for every case. A feature gets the sum over the columns that encode it."""
    from sklearn.pipeline import Pipeline

    model = batch.model
    features = batch.cases.shape[1]
    classifier = model.native[-1] if isinstance(model.native, Pipeline) else model.native
    owners = np.arange(features) if model.encoding is None else model.encoding.owners
    by_column = classifier.feature_importances_ if has(classifier, HasTreeImportances) else ()
    if len(by_column) != len(owners):
        raise Undefined("the model has no `feature_importances_` for these features")
    by_feature = np.bincount(owners, weights=by_column, minlength=features)
    return Attribution(np.tile(by_feature, (len(batch), 1)))
