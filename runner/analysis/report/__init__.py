"""A sweep as one self-contained web page."""
