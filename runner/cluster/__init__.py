"""Hands a sweep's jobs to joblib or Slurm."""
