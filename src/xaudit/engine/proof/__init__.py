"""Proof that a fitted model runs here as it did for its vendor, before it is judged."""
