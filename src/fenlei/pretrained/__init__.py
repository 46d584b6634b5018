"""What was learned elsewhere, and comes from a hub or a folder."""
