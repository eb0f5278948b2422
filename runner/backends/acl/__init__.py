"""ACL, as CANN and hostacl implement it."""
