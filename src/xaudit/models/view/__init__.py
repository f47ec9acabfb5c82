"""How a scan becomes the array that a model takes, and where a region then lies."""
