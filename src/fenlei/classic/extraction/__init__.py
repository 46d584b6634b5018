"""What a model has learned, as rules."""
