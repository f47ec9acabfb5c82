"""Whether stated figures can be true, and whether a run bears them out."""
