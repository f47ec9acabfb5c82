"""The checks of explanations. Every check in this folder runs."""
