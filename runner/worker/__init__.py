"""What runs in a worker process: the only place where vendor libraries and users' code load."""
