"""An audit of generated data in which one model is sound and the other is not."""

from xaudit.api import run
from xaudit.engine.recorder import Progress
from xaudit.engine.result import PathLike, Result
from xaudit.fixtures import networks
from xaudit.fixtures.mri import mri_cohort

STORY = (
    "The cohort is generated, so the truth is known: the ventricles grow with dementia. "
    "'clinical' is a logistic regression on age, memory and sex. 'sound' is a network that "
    "measures the ventricles. 'shortcut' has a planted fault: it reads a scanner's mark in the "
    "corner of each scan. Its AUROC is perfect, and its heatmaps give it away."
)


def demo(out: PathLike, *, overwrite: bool = False, progress: Progress | None = None) -> Result:
    classes = ["healthy", "dementia"]
    spec = {
        "title": "Demonstration on a generated MRI cohort",
        "description": STORY,
        "data": {
            "table": mri_cohort(1000, visits=2, shortcut=True),
            "label": "diagnosis",
            "labels": dict(enumerate(classes)),
            "positive": "dementia",
            "subject": "subject",
            "features": ["age", "memory_score", "sex"],
            "groups": ["site"],
            "image": "image",
            "regions": "region",
        },
        "models": {
            "clinical": {"recipe": "logistic"},
            "sound": {"load": networks.ventricle_network(), "classes": classes},
            "shortcut": {"load": networks.shortcut_network(), "classes": classes},
        },
    }
    return run(spec, out, overwrite=overwrite, cache=False, progress=progress)
