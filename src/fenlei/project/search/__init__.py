"""Finding a project's documents, and labelling those that were found."""
