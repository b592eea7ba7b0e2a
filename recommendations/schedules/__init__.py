"""Staggered schedules on the server: running the planner, and reading what it stored."""

PLANNER = "stagger"  # names both the job and its recommendation
