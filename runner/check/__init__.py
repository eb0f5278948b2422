"""Rules, metrics, poison and guard bands."""
