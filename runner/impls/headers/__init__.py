"""Reads C and C++ declarations."""
