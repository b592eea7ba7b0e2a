"""Placement plans and partitions of stored clusters: saving them, their jobs, and what those generate."""
