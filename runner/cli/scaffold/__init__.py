"""What `python -m runner new` writes: an op, an experiment and a golden, drafted from a prototype."""
