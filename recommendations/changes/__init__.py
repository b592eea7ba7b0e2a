"""Changes to a cluster, as data. Nothing here contacts one."""
