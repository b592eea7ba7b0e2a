"""The simulator's answers for stored clusters: settings, jobs, and reading their results."""
