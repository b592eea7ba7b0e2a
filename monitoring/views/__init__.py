"""The pages of what is: clusters, nodes, workloads and findings."""
