"""Figures as programs print them and papers lay them out become the contents of a claims.toml."""
