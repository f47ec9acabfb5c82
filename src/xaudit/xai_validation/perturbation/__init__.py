"""Ways to take information away from a model: from its inputs or its weights."""
