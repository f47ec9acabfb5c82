"""The functions that audit predictions, models and specs."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias, Unpack

import pandas as pd
from numpy.typing import ArrayLike

from xaudit.engine.options import AuditOptions, Options, keywords
from xaudit.engine.progress import Progress
from xaudit.engine.result import PathLike, Result, finish

Column = str | ArrayLike  # the name of a column, or a value for each case
Groups: TypeAlias = Column | Sequence[str] | Mapping[str, ArrayLike] | pd.DataFrame
Label = str | int | float | bool
NamedOrFunction = str | Callable[..., object]


def score(
    data: PathLike | pd.DataFrame | ArrayLike,
    score: Column | Sequence[str] | Mapping[str, ArrayLike] | None = None,
    *,
    label: Column | None = None,
    proba: Mapping[Any, Column] | None = None,
    positive: Label | None = None,
    subject: Column | None = None,
    groups: Groups | None = None,
    threshold: float | None = None,
    prevalence: float | None = None,
    pool: bool | None = None,
    resamples: int | None = None,
    checks: Sequence[NamedOrFunction] | None = None,
    gate: Mapping[str, Any] | None = None,
    seed: int = 0,
    title: str | None = None,
    out: PathLike | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
    **options: Unpack[Options],
) -> Result:
    """Audit predictions, with no model at hand.

    Args:
        data: A file or DataFrame whose columns the other arguments name, or the labels themselves.
        score: The positive class's score, as a column or array. A list of columns or a dict of
            arrays compares several models. The output of `predict_proba` serves too.
        label: The true class, unless `data` holds only that.
        proba: In place of `score`, each class's probability, by class.
        positive: With two classes, the one to detect. Labels of 0 and 1 need none.
        subject: Whose case each row is. Without it, each row counts as a different person.
        groups: What to check for fairness: columns, an array, or a dict of named arrays.
        threshold: A case is called positive from this score on. By default, 0.5.
        prevalence: Also gives predictive values at this prevalence.
        pool: Whether to average each subject's scores first. By default they are not.
        resamples: The size of the bootstrap. By default, 2,000.
        checks: Your own checks, as functions or import paths. See `xaudit.check`.
        gate: The `models`, `block` and `rule` of a spec's [gate].
        seed: Fixes the resamples.
        title: Heads the report.
        out: A folder in which to keep the run.
        overwrite: Whether to replace an earlier run in `out`.
        progress: Is called with a stage, the steps done and the steps in all.
        **options: Any other key of [evaluation], on its own or in a dict `evaluation`;
            `description`; and of [data], `labels`, `subject_pattern`, `categorical`, `bands`,
            `intersections`, and the keys that say how to read a table: `sheet`, `encoding`,
            `decimal`, `missing`, `not_missing`, `spellings`, `padded_ids` and `value_labels`.

    Returns:
        The findings, their summary and their report.

    Raises:
        InputError: If an argument or the data cannot be used. The message names the remedy.

    Example:
        >>> import xaudit
        >>> result = xaudit.score([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9], threshold=0.3)
        >>> result.finding("auroc").value
        0.75
    """
    from xaudit.engine.score import audit_scores, score_spec
    from xaudit.engine.score_columns import score_columns

    named = {
        "threshold": threshold,
        "prevalence": prevalence,
        "pool": pool,
        "resamples": resamples,
        "checks": checks,
        "gate": gate,
        "seed": seed,
        "title": title,
    }
    given = keywords(named, options, allowed=Options.__annotations__)
    columns = score_columns(data, score, label=label, proba=proba, subject=subject, groups=groups)
    spec = score_spec(columns, positive, given)
    return finish(lambda: audit_scores(spec, columns, progress), out, overwrite)


def audit(
    model: object | Mapping[str, object],
    X: pd.DataFrame | ArrayLike,
    y: Column | None = None,
    *,
    positive: Label | None = None,
    subject: Column | None = None,
    groups: Groups | None = None,
    images: Column | None = None,
    regions: Column | None = None,
    classes: Sequence[Label] | None = None,
    explainers: object | Sequence[object] | None = None,
    background: PathLike | pd.DataFrame | ArrayLike | None = None,
    threshold: float | Mapping[str, float] | None = None,
    prevalence: float | None = None,
    pool: bool | None = None,
    resamples: int | None = None,
    checks: Sequence[NamedOrFunction] | None = None,
    gate: Mapping[str, Any] | None = None,
    seed: int = 0,
    title: str | None = None,
    out: PathLike | None = None,
    overwrite: bool = False,
    cache: bool = True,
    progress: Progress | None = None,
    **options: Unpack[AuditOptions],
) -> Result:
    """Audit a model and its explanations.

    Args:
        model: A fitted estimator, a torch module or a function, which is scored as it is; an
            unfitted estimator or a recipe's name, which is cross-validated; or a dict of these.
        X: A table; an array of cases × channels × height × width; a list of paths; or a torch
            Dataset or DataLoader of images and labels.
        y: The true class, as an array or a column of `X`. A Dataset brings its own.
        positive: With two classes, the one to detect. Labels of 0 and 1 need none.
        subject: Whose case each row is. Without it, each row counts as a different person.
        groups: What to check for fairness: columns, an array, or a dict of named arrays.
        images: With a table as `X`, each case's scan, as an array or a path.
        regions: For each scan, a mask of where an explanation ought to look.
        classes: The label of each of a fitted model's outputs, where the model does not say.
        explainers: Names such as "shap", functions `(model, inputs, targets)`, files of
            attributions, or classes and instances of Captum, shap and pytorch-grad-cam. A dict
            gives one of these as `use`, with `options`, `layer`, `toward` or `name`. By default,
            "shap" for a table and "grad-cam" for a network.
        background: The rows that stand in for a removed feature. By default, a sample of the data.
        threshold: A case is called positive from this score on. A dict gives one for each model
            that it names. By default, the model's own or else 0.5.
        prevalence: Also gives predictive values at this prevalence.
        pool: Whether to average each subject's scores first. By default they are not.
        resamples: The size of the bootstrap. By default, 2,000.
        checks: Your own checks, as functions or import paths. See `xaudit.check`.
        gate: The `models`, `block` and `rule` of a spec's [gate].
        seed: Fixes folds, samples and backgrounds.
        title: Heads the report.
        out: A folder in which to keep the run.
        overwrite: Whether to replace an earlier run in `out`.
        cache: Whether to keep and reuse embeddings and the folds of built-in recipes.
        progress: Is called with a stage, the steps done and the steps in all.
        **options: Those of `xaudit.score`; any other key of a spec's model, such as `params` or
            `image`; `device` and `precision`; and the dicts `data`, `cohorts`, `protocol`,
            `explanations` and `leakage`.

    Returns:
        The findings, their summary and their report.

    Raises:
        InputError: If an argument, the data or a model cannot be used.

    Example:
        >>> import xaudit
        >>> from sklearn.linear_model import LogisticRegression
        >>> from xaudit.fixtures.dementia import dementia_cohort
        >>> patients = dementia_cohort(200)
        >>> X = patients[["age", "memory_score", "daily_living"]]
        >>> result = xaudit.audit(LogisticRegression(), X, patients["diagnosis"], threshold=0.3)
        >>> result.finding("faithfulness", explainer="shap").low > 0
        True
    """
    from xaudit.engine.python_spec import spec_from_arguments

    named = {
        "classes": classes,
        "explainers": explainers,
        "background": background,
        "threshold": threshold,
        "prevalence": prevalence,
        "pool": pool,
        "resamples": resamples,
        "checks": checks,
        "gate": gate,
        "seed": seed,
        "title": title,
    }
    spec = spec_from_arguments(
        model,
        X,
        y,
        subject=subject,
        groups=groups,
        positive=positive,
        images=images,
        regions=regions,
        options=keywords(named, options, allowed=AuditOptions.__annotations__),
    )
    return run(spec, out, overwrite=overwrite, cache=cache, progress=progress)


def run(
    spec: PathLike | Mapping[str, Any],
    out: PathLike | None = None,
    *,
    data_folder: PathLike | None = None,
    overwrite: bool = False,
    cache: bool = True,
    resume: bool = False,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Result:
    """Run the audit in a spec. This imports, and so runs, the modules that the spec names.

    Args:
        spec: An audit.toml, or a dict with the same keys.
        out: A folder in which to keep the run.
        data_folder: Where the data's paths start. By default, the spec's folder.
        overwrite: Whether to replace an earlier run in `out`.
        cache: Whether to keep and reuse embeddings and the folds of built-in recipes.
        resume: Whether to reuse the cached results of your own code as well.
        scheduler: The address of a Dask scheduler to run on.
        progress: Is called with a stage, the steps done and the steps in all.

    Returns:
        The findings, their summary and their report.

    Raises:
        InputError: If the spec, the data or a model cannot be used.

    Example:
        >>> import xaudit
        >>> from xaudit.fixtures.dementia import dementia_cohort
        >>> data = {"table": dementia_cohort(100), "label": "diagnosis", "subject": "subject"}
        >>> model = {"recipe": "logistic", "explainers": []}
        >>> result = xaudit.run({"data": data, "models": {"risk": model}})
        >>> result.finding("auroc", "risk").subjects
        100
    """
    from xaudit.engine.audit import run_audit
    from xaudit.engine.prepare import opened

    with opened(spec, data_folder) as (checked, places):
        return finish(
            lambda: run_audit(
                checked,
                places,
                progress=progress,
                use_cache=cache,
                resume=resume,
                scheduler=scheduler,
            ),
            out,
            overwrite,
        )


def explain(
    spec: PathLike | Mapping[str, Any],
    case: int,
    *,
    model: str | None = None,
    data_folder: PathLike | None = None,
) -> str:
    """Explain one case, for a clinician.

    Args:
        spec: An audit.toml, or a dict with the same keys.
        case: The data row of the main table, counted from 1.
        model: The name of one of the spec's models. By default, the first.
        data_folder: Where the data's paths start. By default, the spec's folder.

    Returns:
        An HTML page. Unlike a report, it is patient data.

    Example:
        >>> import xaudit
        >>> from xaudit.fixtures.dementia import dementia_cohort
        >>> data = {"table": dementia_cohort(100), "label": "diagnosis", "subject": "subject"}
        >>> page = xaudit.explain({"data": data, "models": {"risk": {"recipe": "logistic"}}}, 3)
        >>> "trained without this person" in page
        True
    """
    from xaudit.engine.one_case import case_page
    from xaudit.engine.prepare import opened

    with opened(spec, data_folder) as (checked, places):
        return case_page(checked, places, case, model)
