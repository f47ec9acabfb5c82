"""What a fitted model returns: where its classes are, in which order, and on what scale."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from xaudit.data.arrays import Floats, Ints
from xaudit.data.cohort import Cohort
from xaudit.data.tables.classes import find_class
from xaudit.errors import InputError, ModelError, listing
from xaudit.models.adapters.declared import Declared
from xaudit.models.adapters.matching import class_columns, match_classes
from xaudit.models.capabilities import KnowsItsClasses, has
from xaudit.models.logits import SMALLEST_EXACT, probabilities_from
from xaudit.models.model import SUM_TOLERANCE, Model
from xaudit.models.pipelines import fitted_part
from xaudit.models.selection import Selection, is_list_of_outputs
from xaudit.models.set_up import SetUp
from xaudit.models.spec import ModelSpec

# "one-vs-rest" is a probability for each class on its own, such as a sigmoid gives.
Kind = Literal["logits", "probabilities", "one-vs-rest"]

_PROBES = 16  # cases, whose outputs show what the numbers are
_ROUNDING = 1e-6
# Outputs that each answer for one of the same exclusive classes sum to about 1, and two of them
# move against each other. Those of unrelated labels do neither.
_MEAN_SUM_TOLERANCE = 0.5
_OPPOSED = -0.7  # a correlation
_COMPLEMENTARY = 0.1  # from a sum of 1

_PICK_ONE = "If each is a label of its own, pick one with `output_key`, counted from 0."


def probes_of(cohort: Cohort) -> pd.DataFrame:
    """A few of the cases, from all over the cohort."""
    return cohort.inputs[:: math.ceil(len(cohort) / _PROBES)]


def select(returned: Any, spec: ModelSpec, declared: Declared, cohort: Cohort) -> Selection:
    """Where the classes are, in what a model has returned for several cases."""
    keys = spec.output_key if isinstance(spec.output_key, list) else [spec.output_key]
    remaining = [key for key in keys if key is not None]
    way = []
    while remaining and _leads_into(returned, remaining[0]):
        way.append(remaining.pop(0))
        returned = returned[way[-1]]
    if remaining and isinstance(returned, Mapping | tuple):
        _require_one_part(returned, remaining[0], declared)

    part = Selection().part_of(returned)
    names = list(part) if isinstance(part, pd.DataFrame) else None
    if len(remaining) > 1:
        raise InputError(f"`output_key` goes on after '{remaining[0]}', which is a single column.")
    if remaining:
        width = math.prod(np.shape(part)[1:])
        head = _head(remaining[0], names or declared.classes or [], width)
        return Selection(way, names, head)
    if names is not None:
        names = list(class_columns(names, cohort.classes) or names)
    return Selection(way, names)


def _leads_into(returned: Any, key: int | str) -> bool:
    """Whether `key` picks one of several outputs, and not a column."""
    is_sequence = isinstance(returned, tuple) or is_list_of_outputs(returned)
    # Hugging Face's dicts take a position as well.
    if isinstance(key, int) and (is_sequence or hasattr(returned, "to_tuple")):
        return -len(returned) <= key < len(returned)
    return isinstance(returned, Mapping) and key in returned


def _require_one_part(returned: Any, key: int | str, declared: Declared) -> None:
    """A key that names none of several outputs must name a column."""
    is_dict = isinstance(returned, Mapping)
    if isinstance(key, str) and find_class(key, map(str, declared.classes or [])):
        return
    if isinstance(key, int) and is_dict:
        return
    known = list(returned) if is_dict else range(len(returned))
    raise InputError(f"`output_key` is '{key}', but its outputs are {listing(known)}.")


def _head(key: int | str, names: Sequence[Any], width: int) -> int:
    """The position of the column that `key` names or numbers."""
    if key in names:
        return list(names).index(key)
    spellings = [str(name) for name in names]
    if isinstance(key, str) and (name := find_class(key, spellings)):
        return spellings.index(name)
    if isinstance(key, int) and -width <= key < width:
        return key % width
    raise InputError(
        f"`output_key` is '{key}', but its columns are {listing(names or range(width))}."
    )


def columns_of(
    native: object,
    selection: Selection,
    width: int,
    spec: ModelSpec,
    declared: Declared,
    cohort: Cohort,
) -> Ints:
    """The cohort's class for each of the `width` outputs that are selected."""
    classes = cohort.classes
    if max(width, 2) != len(classes):
        remedy = _PICK_ONE if len(classes) == 2 else "Check `output_key`, `label` and `labels`."
        raise InputError(
            f"it gives {width} outputs for a case, but the labels are {listing(classes)}. {remedy}"
        )
    if selection.head is not None:
        return match_classes(spec.classes, None, classes)

    named: Sequence[Any] | None = declared.classes
    by_column = class_columns(selection.columns or [], classes)
    if by_column:
        named = list(by_column.values())
    elif named is None and has(native, KnowsItsClasses):
        own: Any = native.classes_
        if selection.keys and np.ndim(own[0]):  # a multi-output estimator has a list for each
            own = own[selection.keys[0]]
        named = np.asarray(own).tolist()
    elif named is None and width > 1 and list(selection.columns or []) != list(range(width)):
        named = selection.columns
    return match_classes(spec.classes, named, classes)


def lie_in_unit_range(outputs: Floats) -> bool:
    """NaN says nothing either way."""
    return not ((outputs < -_ROUNDING) | (outputs > 1 + _ROUNDING)).any()


def sum_to_one(outputs: Floats) -> bool:
    """Whether they are several probabilities of which one comes true."""
    differs = np.abs(outputs.sum(axis=1) - 1) > SUM_TOLERANCE
    return outputs.shape[1] > 1 and lie_in_unit_range(outputs) and not differs.any()


def could_be_risks(outputs: Floats) -> bool:
    """Whether outputs in 0..1 are a single one, or come close to a sum of 1 for every case."""
    return outputs.shape[1] == 1 or bool(np.abs(outputs.sum(axis=1) - 1).max() < _COMPLEMENTARY)


def kind_of(outputs: Floats, stated: str | None) -> Kind:
    """What these cases × columns are: as `stated`, or as they themselves show."""
    if stated == "logits":
        if sum_to_one(outputs):
            raise InputError(
                '`output` is "logits", but its outputs are probabilities that sum to 1.'
            )
        return "logits"
    if not lie_in_unit_range(outputs):
        if stated is None and sum_to_one(outputs / 100):
            raise InputError("its outputs are percentages. Divide them by 100.")
        return "logits" if stated is None else "probabilities"  # which the Model will refuse
    if outputs.shape[1] == 1 or sum_to_one(outputs):
        return "probabilities"
    if not _answer_one_question(outputs[np.isfinite(outputs).all(axis=1)]):
        raise InputError(
            f"its {outputs.shape[1]} outputs lie in 0..1, but are not probabilities that sum to 1. "
            f'{_PICK_ONE} If they are logits, set `output = "logits"`.'
        )
    return "one-vs-rest"


def _answer_one_question(outputs: Floats) -> bool:
    if abs(outputs.sum(axis=1).mean() - 1) > _MEAN_SUM_TOLERANCE:
        return False
    if outputs.shape[1] > 2 or could_be_risks(outputs):
        return True
    if not np.ptp(outputs, axis=0).all():
        return False
    correlations = np.asarray(np.corrcoef(outputs.T))
    return bool(correlations[0, 1] < _OPPOSED)


def as_read(model: Model, kind: Kind, selection: Selection) -> Model:
    """The model, knowing what its outputs are. Its `call` has already made logits probabilities."""
    model = replace(model, head=selection.head)
    if kind == "logits":
        return replace(model, from_logits=True, floor=SMALLEST_EXACT)
    if kind == "probabilities":
        return model
    how = "That of the positive class is its risk."
    if model.class_count > 2:
        how = "They are divided by their sum."
    sentence = f"Its outputs are probabilities of each class on its own. {how}"
    return replace(model, one_vs_rest=True, set_up=model.set_up + SetUp(assumed=(sentence,)))


def with_outputs_read(model: Model, spec: ModelSpec, declared: Declared, cohort: Cohort) -> Model:
    """A model of DataFrames, once a few cases have shown what it returns."""
    probes = model.native_inputs(probes_of(cohort))
    try:
        returned = model.call(probes)
        selection = select(returned, spec, declared, cohort)
        outputs = np.asarray(selection(returned, len(probes)), float)
    except InputError:
        raise
    except Exception as error:
        raise ModelError("the model failed to predict", error) from error
    native = fitted_part(model.native)
    columns = columns_of(native, selection, outputs.shape[1], spec, declared, cohort)
    # Only of a network is it the custom to end in logits.
    kind = kind_of(outputs, spec.output or declared.output or "probabilities")

    reading = partial(_read, selection, kind)
    encoding = model.encoding
    if encoding is not None:
        encoding = replace(encoding, head=partial(reading, encoding.head))
    model = replace(model, call=partial(reading, model.call), encoding=encoding, columns=columns)
    return as_read(model, kind, selection)


def _read(selection: Selection, kind: Kind, call: Callable[[Any], Any], inputs: Any) -> Floats:
    outputs = np.asarray(selection(call(inputs), len(inputs)), float)
    return probabilities_from(outputs) if kind == "logits" else outputs
