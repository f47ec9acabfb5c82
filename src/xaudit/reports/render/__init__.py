"""A document becomes a file. There is one file for each format."""
