"""The kinds of flag that xaudit's own checks raise."""

from dataclasses import dataclass

from xaudit.discovery import declared_in
from xaudit.record.finding import Flag, Severity


@dataclass(frozen=True)
class FlagKind:
    name: str
    raised_when: str

    def flag(
        self,
        severity: Severity,
        message: str,
        *,
        about: str | None = None,
        model: str | None = None,
        cohort: str | None = None,
    ) -> Flag:
        """A flag of this kind. `about` names its column, by which a spec can acknowledge it."""
        return Flag(
            kind=self.name,
            severity=severity,
            message=message,
            about=about,
            model=model,
            cohort=cohort,
        )


def flag_kinds() -> dict[str, FlagKind]:
    """Every kind in this file, by name."""
    return {kind.name: kind for kind in declared_in(__name__, FlagKind)}


LABEL_LEAK = FlagKind(
    "label_leak",
    "One column, its being missing, the subject ID or the row order tells two classes of 20 cases "
    "apart with an AUROC of 0.99; or a column of few levels predicts the label with a balanced "
    "accuracy of 0.93.",
)
IDENTIFIER_FEATURE = FlagKind(
    "identifier_feature",
    "An input is an identifier or a row number, or text with as many different values as a date.",
)
IDENTIFIER_LEFT_OUT = FlagKind(
    "identifier_left_out",
    "A column that looks like an identifier or a row number was not made an input.",
)
NUMBERED_LEVELS = FlagKind(
    "numbered_levels",
    "Without subject IDs, levels that could be people's names or IDs were given numbers instead.",
)
SUBJECT_OVERLAP = FlagKind(
    "subject_overlap",
    "A subject lies on both sides of a split, or in two cohorts.",
)
DUPLICATE_ROWS = FlagKind(
    "duplicate_rows",
    "A copied row lies on both sides of a split, or in two cohorts.",
)
NEAR_DUPLICATES = FlagKind(
    "near_duplicates",
    "Scans that look alike lie on both sides of a split, or in two cohorts. Flips and quarter "
    "turns count.",
)
CLASS_MISSING_FROM_FOLD = FlagKind(
    "class_missing_from_fold",
    "A training or test set has no case of some class.",
)
SHIFTED_COHORT = FlagKind(
    "cohort_shift",
    "A feature's distribution differs markedly between cohorts.",
)
LEARNS_SHUFFLED_LABELS = FlagKind(
    "learns_shuffled_labels",
    "A recipe beats chance on shuffled labels.",
)
FEATURES_BY_POSITION = FlagKind(
    "features_by_position",
    "A model takes a bare matrix, so the order of `features` must be that of its training.",
)
PREPROCESSING_ASSUMED = FlagKind(
    "preprocessing_assumed",
    "Nobody stated how a fitted model's scans are resized, scaled or turned, and no `reference` "
    "confirms the defaults.",
)
NOT_REPEATABLE = FlagKind(
    "not_repeatable",
    "Run twice, a model moves a probability by over 0.001. Above 0.01, it is not explained.",
)
DEPENDS_ON_BATCH = FlagKind(
    "depends_on_batch",
    "The other cases in a batch move a probability by over 0.001. Above 0.01, the model is not "
    "explained.",
)
NEAR_CONSTANT = FlagKind(
    "near_constant",
    "A fitted model's probabilities all lie within 0.05, and are not those of a rare event.",
)
NO_SUBJECT_IDS = FlagKind("no_subject_ids", "No subject IDs were given.")
MISSING_LABELS = FlagKind("missing_labels", "Rows without a label were left out.")
MERGED_SPELLINGS = FlagKind(
    "merged_spellings", 'Spellings such as "Male" and "male" were taken as one level.'
)
VALUES_AT_LIMIT = FlagKind("values_at_limit", "A cell such as >1700 was taken as its limit.")
MISSING_IMAGES = FlagKind("missing_images", "Rows without an image were left out.")
STRAY_REGIONS = FlagKind("stray_regions", "A region names none of the audited images.")
SMALL_SAMPLE = FlagKind("small_sample", "A class was tested on fewer than 100 subjects.")
UNDERPOWERED = FlagKind(
    "underpowered",
    "The test set is too small to show a meaningful difference between two models.",
)
