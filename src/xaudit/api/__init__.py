"""The public functions, documented."""
