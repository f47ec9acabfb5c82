"""The fewest people that a summary in a run folder may rest on."""

SUBJECTS_PER_BIN = 5  # a bin of attributions, whose feature values are not shown
SUBJECTS_PER_SUMMARY = 10  # a mean heatmap, or the profile of a subgroup
