"""The interface of a backend, ACL and CUDA behind it, and their discovery."""
