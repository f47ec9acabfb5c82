"""The checks of explanations. Every check at the top of a module in this folder runs.

Scoring a file of predictions loads them too, so they import heavy libraries at first use.
"""
