"""Whether a run has regressed from its baseline."""
