"""The stored results: schema, store, comparison and report."""
