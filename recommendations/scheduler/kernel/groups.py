"""Keeping count of where each group's pods are."""

import numpy as np

from recommendations.scheduler.kernel.compiled import inner
from recommendations.scheduler.kernel.layout import NO_DOMAIN, Nodes, State, Work


@inner
def count_member(nodes: Nodes, state: State, group: int, node: int, change: int) -> None:
    start = nodes.group_start[group]
    end = start + state.group_length[group]
    at = start
    while at < end and state.hosts[at] != node:
        at += 1
    if at == end:
        state.hosts[at], state.host_counts[at] = node, 0
        state.group_length[group] += 1
    state.host_counts[at] += change
    if state.host_counts[at] == 0:
        state.hosts[at], state.host_counts[at] = state.hosts[end - 1], state.host_counts[end - 1]
        state.group_length[group] -= 1


@inner
def tally(nodes: Nodes, state: State, work: Work, rule: np.void) -> int:
    """Count the rule's group by domain into `work.tally`, and return how many domains hold any."""
    start, occupied = nodes.group_start[rule["group"]], 0
    for at in range(start, start + state.group_length[rule["group"]]):
        node = state.hosts[at]
        domain = nodes.domains[rule["counted_by"], node]
        if domain != NO_DOMAIN and nodes.in_scope[rule["scope"], node]:
            occupied += work.tally[domain] == 0
            work.tally[domain] += state.host_counts[at]
    return occupied


@inner
def clear_tally(nodes: Nodes, state: State, work: Work, rule: np.void) -> int:
    """Undo `tally`, and return the smallest count of the domains that held any."""
    start, smallest = nodes.group_start[rule["group"]], 0
    for at in range(start, start + state.group_length[rule["group"]]):
        domain = nodes.domains[rule["counted_by"], state.hosts[at]]
        count = work.tally[domain]
        if count and (count < smallest or not smallest):
            smallest = count
        work.tally[domain] = 0
    return smallest
