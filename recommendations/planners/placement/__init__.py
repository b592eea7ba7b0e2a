"""Placement plans: where workloads belong, what realises that, and how the cluster departs from it."""
