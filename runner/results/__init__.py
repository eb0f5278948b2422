"""The row, and how rows are stored."""
