"""A made-up data platform with one of every problem, as Kubernetes objects and usage over time."""
