"""An estimator in a skops file, which runs no code when it is opened."""

import json
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from xaudit.errors import NeedsConsent, listing
from xaudit.models.adapters.sound_trees import check_trees

# Saved files name these classes by module, so none of ours may move or be renamed.
_OURS = [
    "xaudit.models.encoding.TableEncoder",
    "xaudit.models.frameworks.densenet_hybrid.DenseNetHybrid",
    "xaudit.models.frameworks.dgg_xnet.DggXNet",
    "xaudit.models.frameworks.fusion_ad.FusionAD",
    "xaudit.models.frameworks.hxai.HXAI",
    "xaudit.models.frameworks.xai_bionet.XaiBioNet",
    "xaudit.models.learner.Learner",
    "xaudit.models.stacking.Member",
    "xaudit.models.stacking.Stack",
    "xaudit.models.stacking.WideBoosting",
]
# A file can call whatever it names, so nothing here may evaluate text or touch a file.
_OF_LIBRARIES = [
    "builtins.object",
    "collections.OrderedDict",
    "interpret.glassbox._ebm._ebm.ExplainableBoostingClassifier",
    "lightgbm.basic.Booster",
    "lightgbm.sklearn.LGBMClassifier",
    "numpy.dtype",
    "numpy.mean",
    "numpy.number",
    "scipy._lib.array_api_compat.numpy._aliases.asarray",
    "scipy.interpolate._bsplines.BSpline",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.calibration._TemperatureScaling",
    "sklearn.compose._column_transformer.make_column_selector",
    "sklearn.gaussian_process._gpc._BinaryGaussianProcessClassifierLaplace",
    "sklearn.gaussian_process.kernels.ConstantKernel",
    "sklearn.gaussian_process.kernels.DotProduct",
    "sklearn.gaussian_process.kernels.Matern",
    "sklearn.gaussian_process.kernels.Product",
    "sklearn.gaussian_process.kernels.RBF",
    "sklearn.gaussian_process.kernels.RationalQuadratic",
    "sklearn.gaussian_process.kernels.Sum",
    "sklearn.gaussian_process.kernels.WhiteKernel",
    "sklearn.impute._iterative.IterativeImputer",
    "sklearn.impute._iterative._ImputerTriplet",
    "sklearn.metrics._classification.accuracy_score",
    "sklearn.metrics._classification.balanced_accuracy_score",
    "sklearn.metrics._classification.cohen_kappa_score",
    "sklearn.metrics._classification.f1_score",
    "sklearn.metrics._classification.fbeta_score",
    "sklearn.metrics._classification.jaccard_score",
    "sklearn.metrics._classification.matthews_corrcoef",
    "sklearn.metrics._classification.precision_score",
    "sklearn.metrics._classification.recall_score",
    "sklearn.metrics._dist_metrics.ChebyshevDistance64",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.metrics._dist_metrics.ManhattanDistance64",
    "sklearn.metrics._dist_metrics.MinkowskiDistance64",
    "sklearn.metrics._scorer._CurveScorer",
    "sklearn.metrics._scorer._Scorer",
    "sklearn.metrics.pairwise.rbf_kernel",
    "sklearn.model_selection._search_successive_halving.HalvingGridSearchCV",
    "sklearn.model_selection._search_successive_halving.HalvingRandomSearchCV",
    "sklearn.utils._bunch.Bunch",
    "sklearn.utils._metadata_requests.MetadataRequest",
    "sklearn.utils._metadata_requests.MethodMetadataRequest",
    "sklearn.utils.validation.check_array",
    "xgboost.core.Booster",
    "xgboost.sklearn.XGBClassifier",
    "xgboost.sklearn.XGBRFClassifier",
    # These are walked without bounds checks, which `check_trees` makes up for.
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.neighbors._ball_tree.BallTree",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.tree._tree.Tree",
]
# What scikit-learn keeps from training and never predicts with. It is left out unopened, since it
# may be the vendor's own scorer, or a SciPy distribution, which runs text as code when it is opened.
_ONLY_FOR_TRAINING = {
    "cv",
    "param_distributions",
    "param_grid",
    "score_func",
    "scorer_",
    "scoring",
    "_checked_cv_orig",
    "_optimizer",
    "_scorer",
}
_NONE = {
    "__class__": "str",
    "__module__": "builtins",
    "__loader__": "JsonNode",
    "content": "null",
    "is_json": True,
}
_SCHEMA = "schema.json"


def read(path: Path) -> Any:
    """The estimator, if it is made only of types that are known to run no code."""
    import skops.io

    schema = _schema_for_predicting(path)
    content = _with_schema(path, schema)
    trusted = [*_OURS, *_OF_LIBRARIES]
    if _partials_only_check_arrays(schema):
        trusted.append("functools.partial")
    unknown = sorted(set(skops.io.get_untrusted_types(data=content)) - set(trusted))
    if unknown:
        raise NeedsConsent(f"holds {listing(unknown)}, which could run code as it is opened")
    estimator = skops.io.loads(content, trusted=trusted)
    check_trees(estimator)
    return estimator


def read_trusted(path: Path) -> Any:
    """The estimator, whatever types it is made of."""
    import skops.io

    return skops.io.load(path, trusted=skops.io.get_untrusted_types(file=path))


def _schema_for_predicting(path: Path) -> dict[str, Any]:
    """The file's tree of objects, with None for all that only training needs."""
    with ZipFile(path) as archive:
        schema = json.loads(archive.read(_SCHEMA))
    for node in _nodes(schema, "ObjectNode"):
        state = node.get("content", {})
        if node["__module__"].startswith("sklearn.") and state.get("__loader__") == "DictNode":
            attributes = state["content"]
            for name in _ONLY_FOR_TRAINING & attributes.keys():
                attributes[name] = _NONE
    return schema


def _partials_only_check_arrays(schema: dict[str, Any]) -> bool:
    """Histogram boosting has such a partial. Another could walk a tree before it is checked."""
    for node in _nodes(schema, "PartialNode"):
        function = node["content"]["func"]
        if (function["__loader__"], function["__class__"]) != ("FunctionNode", "check_array"):
            return False
    return True


def _nodes(part: object, loader: str) -> Iterator[dict[str, Any]]:
    """Each node of one kind in a schema, before those inside it."""
    if isinstance(part, dict):
        if part.get("__loader__") == loader:
            yield part
        part = list(part.values())
    if isinstance(part, list):
        for item in part:
            yield from _nodes(item, loader)


def _with_schema(path: Path, schema: dict[str, Any]) -> bytes:
    content = BytesIO()
    with ZipFile(path) as archive, ZipFile(content, "w") as copy:
        copy.writestr(_SCHEMA, json.dumps(schema))
        for name in archive.namelist():
            if name != _SCHEMA:
                copy.writestr(name, archive.read(name))
    return content.getvalue()
