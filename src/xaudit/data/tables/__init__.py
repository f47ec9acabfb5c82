"""Table files become typed columns."""
