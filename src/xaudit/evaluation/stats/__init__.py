"""The statistical routines under the metrics and checks."""
