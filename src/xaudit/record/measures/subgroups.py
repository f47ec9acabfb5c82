"""Kinds of patient that a model explains in different ways."""

from xaudit.record.measures.measure import Measure

SUBGROUPS = Measure(
    "subgroups",
    label="Subgroups",
    definition="The number of clusters in a UMAP projection of the attributions, or 1 if their "
    "silhouette does not beat 19 uniform clouds of the same spread.",
    section="subgroups",
)

SILHOUETTE = Measure(
    "silhouette",
    label="Silhouette",
    definition="How much nearer a case is to its own cluster than to the next, in the projection, "
    "from −1 to 1.",
    section="subgroups",
)

PURITY = Measure(
    "purity",
    label="Purity",
    definition="The share of cases that have their cluster's commonest label.",
    section="subgroups",
)

CLUSTER_STABILITY = Measure(
    "cluster_stability",
    label="Cluster stability",
    definition="The adjusted Rand index against reruns on four fifths of the cases, with the range.",
    section="subgroups",
)

SUBGROUP_SHARE = Measure(
    "subgroup_share",
    label="Share of cases",
    definition="The size of a subgroup.",
    section="subgroups",
)

SUBGROUP_PREVALENCE = Measure(
    "subgroup_prevalence",
    label="Prevalence",
    definition="The share of a subgroup that has the class.",
    section="subgroups",
)

SUBGROUP_PROFILE = Measure(
    "subgroup_profile",
    label="Profile",
    definition="A feature's mean in a subgroup, in standard deviations from the mean of all.",
    section="subgroups",
)
