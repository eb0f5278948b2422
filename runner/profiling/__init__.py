"""A vendor's profiler: its command line, and the counters in its files."""
