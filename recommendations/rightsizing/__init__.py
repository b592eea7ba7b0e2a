"""Right-sizing on the server: running the planner, and reading what it stored."""

PLANNER = "rightsize"  # names both the job and its recommendations
