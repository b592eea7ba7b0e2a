"""Sentences that lead the pages of namespaces and workloads."""

from monitoring.kube.wording import count, cpu, memory, percent
from monitoring.models.state import Load
from monitoring.web.load import share


def size(millicores: int | None, size_bytes: int | None) -> str:
    text = cpu(millicores)
    return f"{text}{'' if 'core' in text else ' CPU'} and {memory(size_bytes)}"


def holding(row: Load) -> str:
    """What a namespace or workload requests, and how much of that it uses."""
    if not row.pods:
        return "Its pods are unknown." if row.pods is None else "No pods hold room on a node."
    verb = "requests" if row.pods == 1 else "request"
    held = f"{count(row.pods, 'pod')} {verb} {size(row.cpu_requested_m, row.memory_requested_bytes)}"
    if row.cpu_used_m is None:
        return f"{held}. Usage is unknown."
    used = size(row.cpu_used_m, row.memory_used_bytes)
    if row.measured_pods != row.pods:
        verb = "has" if row.measured_pods == 1 else "have"
        return f"{held}. Only {row.measured_pods} of them {verb} metrics: {used} in use."
    of_cpu = share(row.cpu_used_m, row.cpu_requested_m)
    of_memory = share(row.memory_used_bytes, row.memory_requested_bytes)
    if of_cpu is None or of_memory is None:
        return f"{held}, with {used} in use."
    return f"{held}; use is at {percent(of_cpu)} of that CPU and {percent(of_memory)} of that memory."
