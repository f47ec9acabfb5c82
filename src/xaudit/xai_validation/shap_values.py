"""Shapley values outside an audit."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from xaudit.data.arrays import Floats
from xaudit.errors import InputError, listing
from xaudit.models.adapters.estimator import from_estimator
from xaudit.models.capabilities import GivesProbabilities, KnowsFeatureCount, KnowsFeatureNames, has
from xaudit.models.model import Model
from xaudit.xai_validation.explainers.shapley import to_precision
from xaudit.xai_validation.perturbation.table_masking import Masker

if TYPE_CHECKING:
    import shap

Classifier = GivesProbabilities | Callable[[Any], ArrayLike]
Rows: TypeAlias = pd.DataFrame | pd.Series | ArrayLike


@dataclass(frozen=True, eq=False)
class ShapValues:
    """What `shap_values` returns. Classes are in the order of the model's outputs.

    Attributes:
        values: Cases × features × classes, with the features in the order of `cases`.
        errors: The standard error of each value, given the background. An exact value has 0.
        base_values: Each class's mean probability over the background. With a case's values
            added, it is that case's probability.
        cases: The explained cases.

    Example:
        >>> import xaudit
        >>> def risk(rows):
        ...     return 0.1 + 0.5 * rows[:, 0] + 0.2 * rows[:, 1]
        >>> shapley = xaudit.shap_values(risk, [1, 1], background=[[0, 0], [0, 1]])
        >>> shapley.values[0, :, 1].round(2).tolist()
        [0.5, 0.1]
        >>> (shapley.base_values + shapley.values[0].sum(axis=0)).round(2).tolist()
        [0.2, 0.8]
    """

    values: Floats
    errors: Floats
    base_values: Floats
    cases: pd.DataFrame

    def to_shap(self) -> "shap.Explanation":
        """As a `shap.Explanation`, for the plots of the shap package, which must be installed."""
        import shap

        return shap.Explanation(
            values=self.values,
            base_values=np.tile(self.base_values, (len(self.cases), 1)),
            data=self.cases.to_numpy(),
            feature_names=[str(name) for name in self.cases],
            error_std=self.errors,
        )


def shap_values(
    model: Classifier,
    cases: Rows,
    background: Rows,
    *,
    error: float | None = None,
    seed: int = 0,
) -> ShapValues:
    """Interventional Shapley values of a model's probabilities, with their standard errors.

    The columns of a DataFrame are matched by name, and those of an array or a list by position.

    Args:
        model: A fitted estimator with `predict_proba`, or a function that returns probabilities:
            cases × classes or, for two classes, that of the second. An estimator is given what it
            was fitted on. A function is given DataFrames if `cases` is from pandas, else arrays.
        cases: The cases to explain: a DataFrame, an array or a list of rows. A Series, or a flat
            array or list, is a single case.
        background: The rows whose values stand in for a feature that is left out, in any of the
            same forms. About 20 training rows are enough, and the time grows with their number.
        error: Sampling goes on until the standard errors are this share of the values' size,
            such as 0.01. By default there is one round. With up to 7 features it is exact.
        seed: Fixes the sampling.

    Returns:
        The values of every case, feature and class.

    Raises:
        InputError: If the cases, the background and the model do not have the same features.

    Example:
        >>> import pandas as pd
        >>> import xaudit
        >>> from sklearn.tree import DecisionTreeClassifier
        >>> X = pd.DataFrame({"age": [60, 65, 80, 85], "bmi": [22, 30, 22, 30]})
        >>> tree = DecisionTreeClassifier().fit(X, [0, 0, 1, 1])
        >>> shapley = xaudit.shap_values(tree, X[2:], background=X)
        >>> shapley.values.shape
        (2, 2, 2)
        >>> shapley.values[0, :, 1].round(2).tolist()
        [0.5, 0.0]
    """
    given = _Table.of(cases, "cases")
    reference = _Table.of(background, "background")
    features = _features(model, given, reference)
    table = given.with_columns(features)
    masker = Masker(_as_model(model, table, given.named), table, reference.with_columns(features))
    values, errors = to_precision(masker, seed, error)
    base_values = masker.model.predict(masker.background).mean(axis=0)
    if not given.has_columns(features):
        return ShapValues(values, errors, base_values, table)
    # The model has had its own order of features, and the user gets theirs back.
    order = _as_text(features).get_indexer(_as_text(given.frame.columns))
    return ShapValues(values[:, order], errors[:, order], base_values, given.frame)


@dataclass(frozen=True, eq=False)
class _Table:
    """The cases or the background, as a DataFrame."""

    frame: pd.DataFrame
    argument: str  # what messages call it
    named: bool  # whether it came from pandas, with labels on its columns

    @staticmethod
    def of(rows: Rows, argument: str) -> "_Table":
        if isinstance(rows, pd.DataFrame):
            frame = rows
        elif isinstance(rows, pd.Series):
            frame = rows.to_frame().T.infer_objects()
        else:
            frame = pd.DataFrame(_as_matrix(rows, argument)).infer_objects()
        if frame.empty:
            raise InputError(f"`{argument}` is empty. It needs at least one row and one column.")
        repeated = frame.columns[_as_text(frame.columns).duplicated()]
        if len(repeated):
            raise InputError(f"`{argument}` has more than one column {listing(repeated)}.")
        return _Table(frame, argument, named=isinstance(rows, pd.DataFrame | pd.Series))

    def has_columns(self, features: Sequence[Hashable]) -> bool:
        """Whether each feature can be found by its name."""
        return self.named and bool(_as_text(features).isin(_as_text(self.frame.columns)).all())

    def with_columns(self, features: Sequence[Hashable]) -> pd.DataFrame:
        """The rows with exactly these columns: found by name or, without names, by position."""
        columns = _as_text(self.frame.columns)
        wanted = _as_text(features)
        if self.has_columns(features):
            return self.frame.iloc[:, columns.get_indexer(wanted)].set_axis(features, axis=1)
        one_has_no_names = _are_only_numbered(columns) or _are_only_numbered(wanted)
        shares_a_name = columns.isin(wanted).any()
        if self.named and (shares_a_name or not one_has_no_names):
            missing = wanted.difference(columns, sort=False)
            raise InputError(f"`{self.argument}` has no column {listing(missing)}.")
        self.require_width(len(features))
        return self.frame.set_axis(features, axis=1)

    def require_width(self, features: int) -> None:
        width = self.frame.shape[1]
        if width != features:
            raise InputError(
                f"`{self.argument}` has {width} columns, but there are {features} features."
            )


def _as_matrix(rows: ArrayLike, argument: str) -> np.ndarray:
    try:
        array = np.asarray(rows)
    except ValueError as error:
        raise InputError(f"The rows of `{argument}` differ in length.") from error
    if array.ndim not in (1, 2):
        raise InputError(
            f"`{argument}` has shape {array.shape}. Give cases × features, or a single case."
        )
    if np.issubdtype(array.dtype, np.str_):  # NumPy turns numbers that stand beside text into text
        array = np.asarray(rows, dtype=object)
    return np.atleast_2d(array)


def _as_text(names: Sequence[Hashable]) -> pd.Index:
    """Names are compared as text, since XGBoost remembers a column 0 as "0"."""
    return pd.Index([str(name) for name in names])


def _are_only_numbered(columns: pd.Index) -> bool:
    """Whether they are 0, 1, 2, ..., as pandas labels columns that have no names."""
    return _as_text(columns).equals(_as_text(range(len(columns))))


def _features(model: Classifier, cases: _Table, background: _Table) -> list[Hashable]:
    """The names of the features, in the order in which the model takes them."""
    if has(model, KnowsFeatureNames):
        features = list(model.feature_names_in_)
        _require_fit_together(features, cases, background)
        return features
    if has(model, KnowsFeatureCount):
        cases.require_width(model.n_features_in_)
    if cases.named or not background.named:
        return list(cases.frame.columns)
    background.require_width(cases.frame.shape[1])
    return list(background.frame.columns)


def _require_fit_together(features: list[Hashable], cases: _Table, background: _Table) -> None:
    """Refuse what would leave doubt about which column is which of the model's features."""
    names = _as_text(features)
    if cases.has_columns(features):
        unknown = _as_text(cases.frame.columns).difference(names, sort=False)
        if len(unknown):
            raise InputError(f"The model was fitted without {listing(unknown)}, which `cases` has.")
    for table, other in [(cases, background), (background, cases)]:
        if not table.has_columns(features) or other.has_columns(features):
            continue
        order = _as_text(table.frame.columns).intersection(names, sort=False)
        if _are_only_numbered(other.frame.columns) and not order.equals(names):
            raise InputError(
                f"`{other.argument}` has no names of columns, and `{table.argument}` has another "
                f"order than the model, which is {listing(names)}. Give both as DataFrames."
            )


def _as_model(model: Classifier, example: pd.DataFrame, given_frames: bool) -> Model:
    knows_its_input = has(model, KnowsFeatureNames) or has(model, KnowsFeatureCount)
    if knows_its_input or given_frames:
        return from_estimator(model, example)
    predict: Any = model.predict_proba if has(model, GivesProbabilities) else model
    return from_estimator(lambda table: predict(table.to_numpy()), example)
