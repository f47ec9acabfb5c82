"""Mistakes that are made after a model has run, and so show in its scores alone."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np
from scipy.special import expit, logit, softmax
from scipy.stats import spearmanr

from xaudit.data.arrays import Floats
from xaudit.data.cohort import Cohort
from xaudit.engine.proof.reference import Reference
from xaudit.engine.toml_text import as_toml
from xaudit.models.model import Model

_MOST_CLASSES_TO_PERMUTE = 5
_CASES_FOR_A_PATTERN = 10
_SAME_RANKING = 0.9999  # Spearman's correlation
_SMALL = 0.02  # of a probability
_FEW_ROWS = 0.1  # of the cases
_VENDORS_MISTAKE = "That is a mistake in their code, so ask them for the scores without it."


def rereadings(
    ours: Floats, model: Model, cohort: Cohort, reference: Reference
) -> Iterator[tuple[Floats, str]]:
    """Our probabilities under each such mistake, with the sentences that name it and its cure."""
    classes = cohort.classes
    yield from _in_other_orders(ours, model, cohort, reference)
    twice = f"The vendor's scores have been through a softmax twice. {_VENDORS_MISTAKE}"
    yield softmax(ours, axis=1), twice

    ours_twice = (
        "Its outputs are probabilities already, and went through a softmax twice here. "
        'Set `output = "probabilities"`.'
    )
    logs = np.log(ours.clip(model.floor))
    yield logs + (1 - logs.sum(axis=1, keepdims=True)) / len(classes), ours_twice
    if len(classes) == 2:
        second = model.columns[1]  # the class of a single output
        twice = f"The vendor's scores have been through a sigmoid twice. {_VENDORS_MISTAKE}"
        yield _of_two_classes(expit(ours[:, second]), second), twice
        raw = logit(ours[:, second].clip(model.floor, 1 - 1e-15))
        yield _of_two_classes(raw, second), ours_twice.replace("softmax", "sigmoid")


def pattern(ours: Floats, reference: Reference) -> str | None:
    """What else the differences show, where no setting explains them."""
    theirs = reference.scores[:, 0]
    known = ~np.isnan(theirs)
    theirs = theirs[known]
    mine = ours[known, reference.classes[0]]
    if len(theirs) < _CASES_FOR_A_PATTERN:
        return None
    if np.isin(theirs, (0, 1)).all():
        return "The column holds decisions. `reference` needs the vendor's probabilities."
    if np.abs(np.sort(mine) - np.sort(theirs)).max() <= reference.tolerance:
        return "They are the same scores in other rows. Join the vendor's to the table by an ID."
    if reference.gaps(ours).max() <= _SMALL:
        return (
            "The differences are small. If the vendor's hardware or image decoder explains them, "
            "allow them with `reference_tolerance`."
        )
    if reference.differ(ours).mean() <= _FEW_ROWS:
        return "The other cases agree, so check that these have the inputs that the vendor scored."
    if np.ptp(mine) > 0 and np.ptp(theirs) > 0 and spearmanr(mine, theirs)[0] > _SAME_RANKING:
        return (
            "They rank the cases alike, so the vendor may recalibrate the scores after the model. "
            "Ask for that step, and `load` a function that includes it."
        )
    return None


def _in_other_orders(
    ours: Floats, model: Model, cohort: Cohort, reference: Reference
) -> Iterator[tuple[Floats, str]]:
    classes = cohort.classes
    if len(classes) > _MOST_CLASSES_TO_PERMUTE or len(model.columns) != len(classes):
        return
    native = ours[:, model.columns]
    for order in permutations(range(len(classes))):
        if list(order) == model.columns.tolist():
            continue
        reordered = np.empty_like(ours)
        reordered[:, order] = native
        named = as_toml({"classes": [classes[position] for position in order]})
        cure = f"Its classes come in another order. Set `{named}`."
        if len(classes) == 2 and len(reference.columns) == 1:
            other = classes[1 - reference.classes[0]]
            column = as_toml({f'"{other}"': reference.columns[0]})
            # Both cures reproduce the scores, but the wrong one turns every figure round.
            if _runs_against_the_labels(reference, cohort):
                cure = (
                    f"The column seems to score the class '{other}'. Set `reference = {{ {column} }}`. "
                    f"Only if the vendor says that it does not, `{named}`."
                )
            else:
                cure += f" Or, if the column scores the other class, `reference = {{ {column} }}`."
        yield reordered, cure


def _runs_against_the_labels(reference: Reference, cohort: Cohort) -> bool:
    """Whether its one column is mostly lower for the class that it was taken to score."""
    is_of_class = cohort.labels[reference.cases] == reference.classes[0]
    scores = reference.scores[:, 0]
    if is_of_class.all() or not is_of_class.any():
        return bool((scores.mean() < 0.5) == is_of_class.all())
    return bool(scores[is_of_class].mean() < scores[~is_of_class].mean())


def _of_two_classes(probabilities: Floats, position: int) -> Floats:
    both = np.column_stack([1 - probabilities, probabilities])
    return both if position == 1 else both[:, ::-1]
