"""Other tools' case files: a reader for each format, and the op and the experiment that they become."""
