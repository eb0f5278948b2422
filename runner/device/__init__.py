"""The Device interface, ACL and CUDA behind it, and their discovery."""
