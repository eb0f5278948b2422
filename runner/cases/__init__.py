"""From a config to immutable cases."""
