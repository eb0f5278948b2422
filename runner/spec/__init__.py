"""Config to validated, immutable cases."""
