"""Unfitted estimators, and how they are fitted."""
