"""Partitions: sets of nodes that tenants have shares of, and that may lend their idle room."""
