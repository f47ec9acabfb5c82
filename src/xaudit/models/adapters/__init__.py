"""A user's fitted model becomes a Model. `formats` lists the files that one can come in."""
