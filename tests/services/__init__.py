"""Real services for tests and benchmarks, each on loopback with a free port."""
