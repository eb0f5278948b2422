"""Commands, Hydra glue and terminal output."""
