"""Where the rows of parameters come from."""
