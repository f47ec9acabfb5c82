"""The checks of data and predictions. Every check in this folder runs."""
