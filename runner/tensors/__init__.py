"""Fills, conversions, layouts and tensor files."""
