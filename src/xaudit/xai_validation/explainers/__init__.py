"""The explainers, one to a file."""
