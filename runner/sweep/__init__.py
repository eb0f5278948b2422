"""Running one case, worker processes, scheduling and resuming."""
