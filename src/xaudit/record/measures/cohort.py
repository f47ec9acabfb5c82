"""Who is in the cohort."""

from xaudit.record.measures.measure import Measure

FEATURE_MEAN = Measure(
    "feature_mean",
    label="Mean",
    definition="A continuous feature's mean in a class.",
    section="cohort",
)

FEATURE_SHARE = Measure(
    "feature_share",
    label="Share",
    definition="The share of a class that has a level of a feature.",
    section="cohort",
)

SUPPORT = Measure(
    "support",
    label="Support",
    definition="The share of all cases that meet a rule and have the class.",
    section="cohort",
)

CONFIDENCE = Measure(
    "confidence",
    label="Confidence",
    definition="The share of the cases that meet a rule which have the class.",
    section="cohort",
)

LIFT = Measure(
    "lift",
    label="Lift",
    definition="That confidence over the prevalence of the class. 1 means no association.",
    section="cohort",
)
