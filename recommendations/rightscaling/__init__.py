"""Right-scaling for stored clusters: scenarios, hourly plans, experiments and the calculator."""

PLANNER = "rightscale"
EXPERIMENT = "experiment"
DEFAULT = "default"  # the scenario that every cluster has
