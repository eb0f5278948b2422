"""Timers, stopping rules and statistics."""
