"""Test and benchmark runner for accelerator kernels."""

__version__ = "0.1.0"
