"""Composition with Hydra, the models of the config, and where each value came from."""
