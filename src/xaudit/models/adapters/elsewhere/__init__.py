"""Models that run in another Python environment (`python`), or on a server (`url`)."""
