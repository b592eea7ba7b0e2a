"""Whether new workloads fit: on the nodes, within autoscaler maximums, and within quota."""
