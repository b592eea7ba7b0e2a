"""Where snapshots and usage come from: live clusters, dumps and other services."""
