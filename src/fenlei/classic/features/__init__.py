"""Texts to a table of selected, weighted terms."""
