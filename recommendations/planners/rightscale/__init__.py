"""The cheapest node groups on which everything still schedules. Start at `planner`."""
