"""The `[protocol]`, `[evaluation]` and `[leakage]` tables of a spec."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, FiniteFloat, model_validator

from xaudit.data.spec import Section
from xaudit.record.privacy import SUBJECTS_PER_SUMMARY

Share = Annotated[float, Field(gt=0, lt=1)]
Positive = Annotated[FiniteFloat, Field(gt=0)]
NotNegative = Annotated[FiniteFloat, Field(ge=0)]
Reason = Annotated[str, Field(min_length=1)]


class Protocol(Section):
    """Which cases train a recipe, and which test it.

    Attributes:
        kind: Cross-validation, or one split. Both are stratified and split by subject.
        folds: The number of folds, for k-fold.
        repeats: How often the split is drawn.
        shares: For a hold-out, the subjects for training, tuning and testing, as percentages or
            as fractions.
        per_class: Audit a seeded sample of at most so many cases of each class.
        tuning_folds: The inner folds for tuning, where there is no tuning share.
        cohorts: With several cohorts, whether the main one trains, or all but the one tested.
    """

    kind: Literal["k-fold", "hold-out"] = "k-fold"
    folds: int = Field(5, ge=2, le=1000)
    repeats: int = Field(1, ge=1, le=100)
    shares: list[NotNegative] = Field([80, 10, 10], min_length=3, max_length=3)
    per_class: int | None = Field(None, ge=2)
    tuning_folds: int = Field(3, ge=2, le=20)
    cohorts: Literal["train-on-main", "leave-one-out"] = "train-on-main"

    @model_validator(mode="after")
    def _keys_fit_kind(self) -> Self:
        stray = "shares" if self.kind == "k-fold" else "folds"
        if stray in self.model_fields_set:
            raise ValueError(f'`{stray}` does not apply when `kind` is "{self.kind}"')
        return self

    @model_validator(mode="after")
    def _shares_make_a_whole(self) -> Self:
        training, _, testing = self.shares
        whole = round(sum(self.shares), 6)  # 0.7 + 0.2 + 0.1 is not exactly 1
        if training == 0 or testing == 0 or whole not in (1, 100):
            raise ValueError("`shares` are percentages for training, tuning and testing")
        return self


class Evaluation(Section):
    """How predictions are judged. A check of predictions gets this as its `settings`.

    Attributes:
        threshold: Positive means a score of at least this. For probabilities, 0.5 by default.
        prevalence: Also give the predictive values at this prevalence.
        pool: Average each subject's scores first.
        resamples: The size of the bootstrap.
        decision_thresholds: The risks at which net benefit is given.
        smallest_group: The number of subjects below which a group is too small to judge. It can
            raise the privacy floor, but not lower it.
        meaningful_difference: The AUROC difference that the test set should be able to show.
        noise: Levels of noise to add to the inputs, in standard deviations.
        noisy_scans: How many scans get that noise.
        missing_inputs: Shares of the table's cells to blank.
        rules: Whether to look for association rules.
        checks: The user's own checks, as functions or import paths.
    """

    threshold: FiniteFloat | None = None
    prevalence: Share | None = None
    pool: bool = False
    resamples: int = Field(2000, ge=200, le=20_000)
    decision_thresholds: list[Share] = [step / 20 for step in range(1, 20)]
    smallest_group: int = Field(10, ge=2)
    meaningful_difference: Share = 0.03
    noise: list[Positive] = [0.05, 0.1]
    noisy_scans: int = Field(200, ge=4)
    missing_inputs: list[Share] = [0.1]
    rules: bool = False
    checks: list[Any] = []

    @property
    def privacy_floor(self) -> int:
        """The fewest people whose level may be named, or whose features may be described."""
        return max(self.smallest_group, SUBJECTS_PER_SUMMARY)


class Leakage(Section):
    """Reruns that look for leaks, and the flags that the auditor accepts.

    Attributes:
        shuffle_labels: Rerun with the labels shuffled between subjects.
        ignore_subjects: Rerun split by row, to show how much that inflates the score.
        acknowledge: For each flag that is accepted, the reason that goes on the record.
    """

    shuffle_labels: bool = False
    ignore_subjects: bool = False
    acknowledge: dict[str, Reason] = {}
