"""Training with a pretrained encoder: as a teacher, and kept in the model."""
