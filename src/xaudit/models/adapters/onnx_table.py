"""An ONNX model of a table is called with a DataFrame, and needs no torch."""

import re
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from xaudit.data.arrays import Floats
from xaudit.data.cohort import Cohort
from xaudit.errors import InputError, ModelError
from xaudit.models.adapters import column_types
from xaudit.models.adapters.declared import Declared
from xaudit.models.adapters.onnx_file import Onnx, Slot
from xaudit.models.adapters.outputs import lie_in_unit_range, probes_of, select, sum_to_one
from xaudit.models.adapters.table_call import Conversion, TableCall, call_on_columns
from xaudit.models.spec import ModelSpec


def table_call(model: Onnx, declared: Declared, spec: ModelSpec, cohort: Cohort) -> TableCall:
    """The call of a graph whose inputs are a matrix of features, or one for each column."""
    table = cohort.table
    call = _columns(model, declared, table)
    conversions = {}
    for slot, positions in model.columns_of_slots(len(call.names)):
        for name, feature in zip(call.names[positions], call.features[positions], strict=True):
            if conversion := _conversion(slot, table[feature]):
                conversions[name] = conversion
    call = replace(call, conversions=conversions)

    if not model.kinds:
        raise InputError("it gives only labels. Ask for an export that gives scores too.")

    probes = call.inputs(probes_of(cohort))
    try:
        returned = model(probes)
    except Exception as error:
        raise ModelError("the model failed on its inputs", error) from error
    selection = select(returned, spec, declared, cohort)
    scores = np.asarray(selection(returned, len(probes)), float)
    name = next(name for name in returned if returned[name] is selection.part_of(returned))

    if sum_to_one(scores) or model.has_trees:
        return replace(call, output="probabilities")
    if model.declared.classes is None or model.kinds[name] == "probabilities":
        if model.kinds[name] is not None:
            return replace(call, output=model.kinds[name])
        return replace(call, output="probabilities" if lie_in_unit_range(scores) else "logits")

    # What is left is a converted classifier that had no `predict_proba`.
    call = replace(call, output="logits", margins=spec.output is None)
    is_svm = model.last_steps[name] == "SVMClassifier"
    if len(model.declared.classes) == 2:
        return replace(call, predict=partial(_svm_margin if is_svm else _margin, model, name))
    if is_svm:
        raise InputError(
            "it gives a margin for each pair of classes. Ask for an export with "
            '`decision_function_shape="ovr"`, or with probabilities.'
        )
    return call


def _columns(model: Onnx, declared: Declared, table: pd.DataFrame) -> TableCall:
    slots = model.table_slots
    if len(slots) > 1 and all(slot.width in (1, None) for slot in slots):
        names = [slot.name for slot in slots]
        return call_on_columns(names, len(names), table, _as_identifier)
    widths = [slot.width or table.shape[1] for slot in slots]
    if widths == [1] and slots[0].name in map(_as_identifier, table):
        return call_on_columns([slots[0].name], 1, table, _as_identifier)
    return call_on_columns(declared.features, sum(widths), table)


def _as_identifier(name: str) -> str:
    """A column's name as skl2onnx writes it."""
    name = re.sub(r"\W", "_", name)
    return f"_{name}" if name[:1].isdigit() else name


def _conversion(slot: Slot, column: pd.Series) -> Conversion | None:
    if slot.dtype.kind == "O":
        return _as_strings
    conversion = column_types.to_numbers(column) if column_types.is_category(column) else None
    if slot.dtype.kind in "iub" and not (column.astype(float) % 1 == 0).all():
        raise InputError(
            f"its input '{slot.name}' takes whole numbers, but column '{column.name}' has "
            "fractions or empty cells. Code it as it was coded for training."
        )
    return conversion


def _as_strings(column: pd.Series) -> pd.Series:
    return column_types.as_words(column).fillna("")  # which is what skl2onnx imputes


def _margin(model: Onnx, output: str, table: pd.DataFrame) -> Floats:
    """That of the second class. Where the first class has one, it is only the same negated."""
    return model(table)[output].reshape(len(table), -1)[:, -1]


def _svm_margin(model: Onnx, output: str, table: pd.DataFrame) -> Floats:
    """The signs of its two margins do not follow its classes, so its label gives the sign."""
    assert model.declared.classes is not None
    outputs = model.run(model.feed(table))
    labels = next(values for name, values in outputs.items() if name not in model.kinds)
    distances = abs(outputs[output][:, 0])
    return np.where(labels == model.declared.classes[1], distances, -distances)
