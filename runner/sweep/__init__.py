"""What runs in the runner's own process: the pool of devices, their workers, and the schedule."""
