"""Numpy references of the bundled ops."""
