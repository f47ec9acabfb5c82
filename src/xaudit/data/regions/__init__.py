"""Where an explanation ought to look, and the files that say so."""
