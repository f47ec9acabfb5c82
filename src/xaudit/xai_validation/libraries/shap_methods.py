"""Any explainer of the shap library."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import shap
from pandas.api.types import is_numeric_dtype

from xaudit import seeds
from xaudit.data.arrays import Floats
from xaudit.errors import InputError
from xaudit.evaluation.intervals import Undefined
from xaudit.models.model import Model
from xaudit.xai_validation.attribution import Attribution, Batch
from xaudit.xai_validation.libraries.last_step import LastStep
from xaudit.xai_validation.libraries.method import (
    Method,
    is_background,
    keywords_of,
    outputs_to_explain,
    signed,
)

_OF_NETWORKS = (shap.DeepExplainer, shap.GradientExplainer)
# These read a classifier's own trees or coefficients. The rest only call a function.
_OF_CLASSIFIERS = (shap.TreeExplainer, shap.LinearExplainer, shap.AdditiveExplainer)
# Their `shap_values` takes options that their call does not. The last two leave them unnamed.
_OF_SAMPLES = (shap.KernelExplainer, shap.SamplingExplainer)
_SAMPLING_OPTIONS = ("nsamples", "l1_reg", "silent", "min_samples_per_feature")
_OURS = ("model", "X", "y", "ranked_outputs", "outputs", "return_variances", "interactions")
_IMAGE_MASKER = "blur(16,16)"


def require_usable(method: Method) -> None:
    """Refuse a class that is no explainer, or an option that it does not take."""
    if not issubclass(method.kind, shap.Explainer):
        raise InputError(f"{method.kind.__name__} is none of shap's explainers.")
    method.require_known_options(_keywords_of_call(method.kind), _OURS)


def gives_only_sizes(method: Method) -> bool:
    """Shapley values have signs."""
    return False


def explain(method: Method, batch: Batch) -> Attribution:
    """Values toward each case's target, for each of the model's own features or pixels."""
    if issubclass(method.kind, _OF_NETWORKS):
        return Attribution(_of_network(method, batch))
    with seeds.global_numpy(batch.explainer_seed):
        if batch.model.network is not None and batch.model.view is not None:
            return Attribution(_of_masked_images(method, batch))
        last_step = LastStep.of(batch.model)
        if _reads_the_classifier(method, last_step, batch):
            return Attribution(_of_classifier(method, last_step, batch))
        if method.is_ready:
            inputs = last_step.taken_by_model(batch.cases)
            return Attribution(
                _toward_targets(method, batch, _values(method, method.given, inputs))
            )
        return Attribution(_of_probabilities(method, batch))


def _call_of(kind: Any) -> str:
    has_more_options = issubclass(kind, (*_OF_NETWORKS, *_OF_SAMPLES, shap.TreeExplainer))
    return "shap_values" if has_more_options else "__call__"


def _keywords_of_call(kind: Any) -> set[str]:
    keywords = set(keywords_of(getattr(kind, _call_of(kind))))
    return keywords | set(_SAMPLING_OPTIONS) if issubclass(kind, _OF_SAMPLES) else keywords


def _build(method: Method, batch: Batch, model: Any, background: Any) -> Any:
    """The background is given wherever the class cannot do without one."""
    keywords = keywords_of(method.kind)
    options = method.options_to_build()
    for name in keywords.keys() & {"data", "masker"}:
        is_needed = keywords[name] or method.kind is shap.Explainer
        if is_background(options.get(name)) or (is_needed and name not in options):
            options[name] = background
    if "seed" in keywords:
        options.setdefault("seed", batch.explainer_seed)
    return method.kind(model, **options)


def _values(method: Method, explainer: Any, inputs: Any) -> Floats:
    """Cases × the shape of an input × outputs."""
    kind = type(explainer)  # shap.Explainer turns into one of the others
    keywords = _keywords_of_call(kind)
    options = {"silent": True} if "silent" in keywords else {}
    options |= method.options_to_call()
    if method.kind is shap.Explainer:
        options = {name: value for name, value in options.items() if name in keywords}
    values = getattr(explainer, _call_of(kind))(inputs, **options)
    if isinstance(values, shap.Explanation):
        values = values.values
    if isinstance(values, list):  # an array for each output
        values = np.stack(values, axis=-1)
    return np.reshape(values, (*inputs.shape, -1))


def _toward_targets(method: Method, batch: Batch, values: Floats) -> Floats:
    """From values for each output, in the order of the user's model."""
    width = values.shape[-1]
    if width == 1 and method.is_ready and method.toward_positive:
        return values[..., 0]
    columns, signs = outputs_to_explain(batch, width)
    return signed(values[np.arange(len(batch)), ..., columns], signs)


def _reads_the_classifier(method: Method, last_step: LastStep, batch: Batch) -> bool:
    """Whether it explains the last step of a pipeline, and so takes what the others give."""
    if issubclass(method.kind, _OF_CLASSIFIERS):
        return True
    if method.is_ready:
        wrapper = method.given.model
        function = getattr(wrapper, "f", getattr(wrapper, "inner_model", wrapper))
        return getattr(function, "__self__", None) is last_step.classifier
    if method.kind is not shap.Explainer or "algorithm" in method.options:
        return method.options.get("algorithm") in ("tree", "linear", "additive")
    masker = shap.maskers.Independent(np.zeros((1, 1)))
    return any(
        kind.supports_model_with_masker(last_step.classifier, masker) for kind in _OF_CLASSIFIERS
    )


def _of_classifier(method: Method, last_step: LastStep, batch: Batch) -> Floats:
    explainer = method.given
    if not method.is_ready:
        background = last_step.inputs(batch.masker.background)
        explainer = _build(method, batch, last_step.classifier, background)
    values = _values(method, explainer, last_step.inputs(batch.cases))
    return _toward_targets(method, batch, values) @ last_step.membership(batch.fit.reference())


def _of_probabilities(method: Method, batch: Batch) -> Floats:
    """shap mixes arrays of numbers, so any other value goes as the number of its row."""
    rows = pd.concat([batch.cases, batch.masker.background], ignore_index=True)
    numbers = np.column_stack(
        [
            column.to_numpy(float, na_value=np.nan) if is_numeric_dtype(column) else rows.index
            for _, column in rows.items()
        ]
    ).astype(float)
    cases = len(batch)
    explainer = _build(
        method, batch, partial(_predict, _as_it_is_now(batch), rows), numbers[cases:]
    )
    return batch.toward_targets(_values(method, explainer, numbers[:cases]))


def _as_it_is_now(batch: Batch) -> Model:
    """Of a network, the user's own module counts, since those are the weights that get scrambled."""
    network = batch.model.network
    if network is None or network.stand_in or not network.differentiable:
        return batch.model
    from xaudit.xai_validation.libraries.networks import Classifier

    return replace(batch.model, call=Classifier(network, batch).network.predict)


def _predict(model: Model, rows: pd.DataFrame, numbers: Floats) -> Floats:
    columns = {}
    for (name, column), values in zip(rows.items(), numbers.T, strict=True):
        if is_numeric_dtype(column):
            columns[name] = pd.Series(values).astype(column.dtype)
        else:
            columns[name] = column.iloc[values.astype(int)].reset_index(drop=True)
    return model.predict(pd.DataFrame(columns))


def _of_network(method: Method, batch: Batch) -> Floats:
    network = batch.network()
    from xaudit.xai_validation.libraries import networks

    values = []
    with networks.running(batch):
        if method.is_ready:
            if len(network.inputs) > 1:
                raise Undefined("once built, it can give a network only one input; pass its class")
            for rows in network.chunks(batch.cases):
                (inputs,) = networks.users_arguments(batch, network, rows)
                by_output = _values(method, method.given, inputs)
                values.append(_toward_targets(method, batch.take(rows), by_output))
            return np.concatenate(values)

        classifier = networks.Classifier(network, batch)
        explainer = None
        for part, inputs in classifier.parts(batch):
            if explainer is None or len(network.inputs) > 1:
                explainer = _build(method, batch, classifier, classifier.backgrounds(batch))
            by_class = _values(method, explainer, inputs)
            values.append(by_class[np.arange(len(part)), ..., part.native_targets])
    return np.concatenate(values)


def _of_masked_images(method: Method, batch: Batch) -> Floats:
    """shap's masker of images takes them with their channels last."""
    import torch

    from xaudit.xai_validation.libraries import networks

    masks_images = method.kind in (shap.Explainer, shap.PartitionExplainer)
    if method.is_ready or not masks_images or len(batch.model.size) != 2:
        raise Undefined(
            "of shap's explainers, DeepExplainer and GradientExplainer take scans, and the class "
            "PartitionExplainer takes flat ones"
        )
    assert batch.model.network is not None
    classifier = networks.Classifier(batch.model.network, batch)

    def scores_like(example: torch.Tensor) -> Callable[[Floats], Floats]:
        @torch.no_grad()
        def scores(images: Floats) -> Floats:
            return networks.as_array(classifier(example.new_tensor(images).movedim(-1, 1)))

        return scores

    values = []
    for part, inputs in classifier.parts(batch):
        images = networks.as_array(inputs.movedim(1, -1))
        options = method.options_to_build()
        masker = options.pop("masker", _IMAGE_MASKER)
        if isinstance(masker, str | int | float):
            masker = shap.maskers.Image(masker, images.shape[1:])
        explainer = method.kind(scores_like(inputs), masker, **options)
        by_class = _values(method, explainer, images)
        values.append(by_class[np.arange(len(part)), ..., part.native_targets].sum(axis=-1))
    return np.concatenate(values)
