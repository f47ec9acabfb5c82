"""Writes a fitted model to a file that runs no code when it is opened."""

import pickle
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any
from zipfile import ZipFile, is_zipfile

from xaudit.record.outputs import Output


def save_model(model: object, path: str | PathLike[str]) -> None:
    """Save a fitted model as a skops file, which a spec can name under `load`.

    A framework's backbones are stored by name, without their frozen weights. An SVM keeps the
    features of its training cases, so treat a file that holds one as patient data.

    Args:
        model: A fitted scikit-learn estimator, such as one of `xaudit.models.frameworks`.
        path: The file to write. It replaces only an earlier skops file. `load` knows it by the
            ending ".skops".

    Example:
        >>> import xaudit
        >>> from sklearn.linear_model import LogisticRegression
        >>> from xaudit.fixtures.dementia import dementia_cohort
        >>> patients = dementia_cohort(100)
        >>> X, y = patients[["age", "memory_score"]], patients["diagnosis"]
        >>> xaudit.save_model(LogisticRegression().fit(X, y), "model.skops")
        >>> result = xaudit.audit("model.skops", X, y, explainers=[], cache=False)
        >>> result.finding("auroc").cases
        100
    """
    import skops.io

    saved_model = Output("a saved model", _is_skops_file)
    saved_model.write(Path(path), skops.io.dumps(_in_plain_types(model)))


def _is_skops_file(path: Path) -> bool:
    if not is_zipfile(path):
        return False
    with ZipFile(path) as archive:
        return "schema.json" in archive.namelist()


def _in_plain_types(model: object) -> object:
    """A copy without the two kinds of parameter that skops cannot write."""
    import pandas as pd
    from scipy.stats.distributions import rv_frozen

    class Copier(pickle.Pickler):
        def reducer_override(self, part: object) -> Any:
            if isinstance(part, pd.Index):  # the columns of a ColumnTransformer
                return list, (part.tolist(),)
            if isinstance(part, rv_frozen):  # what a random search drew from
                return str, (f"{part.dist.name}{part.args}",)
            return NotImplemented

    content = BytesIO()
    Copier(content).dump(model)
    return pickle.loads(content.getvalue())
