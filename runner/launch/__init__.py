"""Prototypes, argument binding, C launchers and aclnn."""
