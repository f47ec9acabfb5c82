"""Audits of generated data, in which one model is sound and another is not."""

from typing import Any

from xaudit import extras
from xaudit.fixtures import faults
from xaudit.fixtures.dementia import dementia_cohort
from xaudit.fixtures.mri import mri_cohort

_CLASSES = ["healthy", "dementia"]
_DATA = {
    "label": "diagnosis",
    "labels": dict(enumerate(_CLASSES)),
    "positive": "dementia",
    "subject": "subject",
}


def image_demo() -> dict[str, Any]:
    """The spec of an audit of scans, which needs torch."""
    extras.require("The demo on scans", "torch")
    from xaudit.fixtures import networks

    return {
        "title": "Demonstration on a generated MRI cohort",
        "description": (
            "The cohort is generated, so the truth is known: the ventricles grow with dementia. "
            "'clinical' is a logistic regression on age, memory and sex. 'sound' is a network that "
            "measures the ventricles. 'shortcut' has a planted fault: it reads a scanner's mark in "
            "the corner of each scan. Its AUROC is perfect, and its heatmaps give it away."
        ),
        "data": {
            **_DATA,
            "table": mri_cohort(1000, visits=2, shortcut=True),
            "features": ["age", "memory_score", "sex"],
            "groups": ["site"],
            "image": "image",
            "regions": "region",
        },
        "models": {
            "clinical": {"recipe": "logistic"},
            "sound": {"load": networks.ventricle_network(), "classes": _CLASSES},
            "shortcut": {"load": networks.shortcut_network(), "classes": _CLASSES},
        },
    }


def table_demo() -> dict[str, Any]:
    """The spec of an audit of a table, which any install can run."""
    return {
        "title": "Demonstration on a generated table of patients",
        "description": (
            "The cohort is generated, so the truth is known. 'sound' gives each patient's true "
            "risk. 'faulty' ranks the patients just as well, but has two planted faults: its risks "
            "are too extreme, and its explainer credits each feature with its neighbour's part. "
            "With the `torch` extra, the demo audits networks and their heatmaps."
        ),
        "data": {**_DATA, "table": dementia_cohort(2000), "groups": ["sex"]},
        "models": {
            "sound": {
                "load": faults.sound_model,
                "classes": _CLASSES,
                "explainers": [faults.sound_explainer],
            },
            "faulty": {
                "load": faults.overconfident_model,
                "classes": _CLASSES,
                "explainers": [faults.misaligned_explainer],
            },
        },
    }
