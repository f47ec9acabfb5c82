"""Whether a run is what it says: its files, its signature, its inputs and its figures."""
