"""When a model and its explanations hold up."""
