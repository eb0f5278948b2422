"""What a sweep and the commands print."""
