"""Services: named sets of workloads that are scaled and quiesced together."""

PLANNER = "services"
