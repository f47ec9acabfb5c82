"""A user's fitted model becomes a Model. There is one file for each format."""
