"""The fewest people that a name or a summary in a run folder may rest on."""

# A level's name, a mean of features, a point of a calibration curve or a mean heatmap.
SUBJECTS_PER_SUMMARY = 10
SUBJECTS_PER_BIN = 5  # a bin of attributions, whose feature values are not shown
