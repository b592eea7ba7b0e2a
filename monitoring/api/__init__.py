"""The REST API: shared parts, and the endpoints for what a cluster holds."""
