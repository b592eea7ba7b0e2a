"""Planners: pure functions from a snapshot and settings to advice."""
