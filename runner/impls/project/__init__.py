"""Runs operator projects."""
