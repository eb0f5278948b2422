"""Reads stored rows: selection, comparison, export and the report."""
