"""`doctor --full`: the checks of a first day on a machine, and their report."""
