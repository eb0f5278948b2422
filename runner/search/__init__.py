"""Searches over cases. Each asks a Runner for cases, and is told their rows."""
