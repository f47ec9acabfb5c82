"""Measures that are made from another, such as `auroc_drop` from `auroc`."""

from dataclasses import dataclass
from typing import Literal

from xaudit.record.measures.measure import Direction, Measure, ReportSection


@dataclass(frozen=True)
class Variant:
    suffix: str
    label: str  # with {} for the label of the measure
    definition: str
    better: Direction | Literal["as the measure"] | None = None
    section: ReportSection | None = None  # by default, that of the measure

    def of(self, measure: Measure) -> Measure:
        """This variant of `measure`. It shares the version, since it shares the definition."""
        return Measure(
            measure.name + self.suffix,
            label=self.label.format(measure.label),
            definition=self.definition,
            section=self.section or measure.section,
            better=measure.better if self.better == "as the measure" else self.better,
            version=measure.version,
            base=measure.base or measure.name,
        )


DIFFERENCE = Variant(
    "_difference",
    label="{} difference",
    definition="A model's figure minus that of the model in `versus`, on the same cases.",
    section="comparisons",
)
EXPLAINER_DIFFERENCE = Variant(
    "_difference",
    label="{} difference",
    definition="An explainer's score minus that of the explainer in `versus`, case by case.",
)
GAP = Variant(
    "_gap",
    label="{} gap",
    definition="The largest difference between two levels of a group.",
    better="lower",
    section="fairness",
)
LOSS = Variant(
    "_loss",
    label="{} lost",
    definition="What is lost under noise or missing inputs.",
    better="lower",
    section="robustness",
)
DROP = Variant(
    "_drop",
    label="{} drop",
    definition="What is lost on another cohort.",
    better="lower",
    section="transfer",
)
INFLATION = Variant(
    "_inflation",
    label="{} inflation",
    definition="What splitting by row, and not by subject, would add.",
    better="lower",
    section="transfer",
)
OF_CONTROL = Variant(
    "_of_control",
    label="{} of a control",
    definition="The same measure for a map that ignores the model.",
)
GAIN = Variant(
    "_gain",
    label="{}, over its control",
    definition="The figure minus that of its control, on the same cases.",
    better="higher",
)
REVERSED = Variant(
    "_reversed",
    label="{}, least important first",
    definition="The same loss when the least important features are removed.",
)
REFIT = Variant(
    "_refit",
    label="{} with refitting",
    definition="The same loss when the recipe is trained again without those features.",
    better="as the measure",
)
IN_ACCURACY = Variant(
    "_accuracy",
    label="{} in accuracy",
    definition="The same loss in accuracy, in place of AUROC.",
    better="as the measure",
)
IN_F1 = Variant(
    "_f1",
    label="{} in F1",
    definition="The same loss in F1, in place of AUROC.",
    better="as the measure",
)
