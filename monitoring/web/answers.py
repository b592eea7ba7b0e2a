"""Sentences that lead the pages of namespaces and workloads."""

from monitoring.kube.wording import count, cpu, memory, percent
from monitoring.models.state import Load
from monitoring.web.load import share


def holding(row: Load) -> str:
    """What a namespace or workload requests, and how much of that it uses."""
    if not row.pods:
        return "Its pods are unknown." if row.pods is None else "No pods hold room on a node."
    requests = f"{cpu(row.cpu_requested_m)} and {memory(row.memory_requested_bytes)}"
    held = f"{count(row.pods, 'pod')} {'requests' if row.pods == 1 else 'request'} {requests}"
    if row.cpu_used_m is None:
        return f"{held}. Usage is unknown."
    used = f"{cpu(row.cpu_used_m)} and {memory(row.memory_used_bytes)}"
    if row.measured_pods != row.pods:
        return f"{held}. The {row.measured_pods} with metrics use {used}."
    shares = (
        share(row.cpu_used_m, row.cpu_requested_m),
        share(row.memory_used_bytes, row.memory_requested_bytes),
    )
    if None in shares:
        return f"{held}, and {used} are in use."
    return f"{held}; {percent(shares[0])} of that CPU and {percent(shares[1])} of that memory is in use."
