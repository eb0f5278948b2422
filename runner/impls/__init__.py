"""The ways to launch an op: C launchers and aclnn."""
