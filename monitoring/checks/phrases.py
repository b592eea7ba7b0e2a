"""Wording that several checks share."""

import shlex
from collections.abc import Sequence

from monitoring.kube import wording
from monitoring.kube.resources import CPU, GIB, MEMORY, Resources, gpus

GPU = "gpu"  # every vendor's GPUs together
RESOURCE_NAMES = {CPU: "CPU", MEMORY: "memory", GPU: "GPU"}
UNITS = {CPU: "m", MEMORY: "bytes", GPU: "count"}  # how keys of `Finding.numbers` end
_HARM_UNITS = {CPU: 1000, MEMORY: 4 * GIB, GPU: 1 / 30}  # a GPU costs about as much as 30 cores


def harm_of(resource: str, amount: float) -> float:
    return amount / _HARM_UNITS[resource]


def amount_of(resource: str, amounts: Resources) -> int:
    return gpus(amounts) if resource == GPU else amounts.get(resource, 0)


def harm_of_holding(held: Resources) -> float:
    return sum(harm_of(resource, amount_of(resource, held)) for resource in _HARM_UNITS)


def holding_numbers(held: Resources) -> dict[str, int]:
    return {f"held_{resource}_{unit}": amount_of(resource, held) for resource, unit in UNITS.items()}


def holding(held: Resources) -> str:
    """Such as "2 cores, 8 GiB and 1 GPU"; empty when nothing is requested."""
    parts = []
    if cpu := held.get(CPU):
        parts.append(wording.cpu(cpu) + (" CPU" if cpu < 1000 else ""))
    if memory := held.get(MEMORY):
        parts.append(wording.memory(memory))
    if count := gpus(held):
        parts.append(wording.count(count, "GPU"))
    return listing(parts)


def listing(items: Sequence[str], most: int = 3) -> str:
    """Such as "a, b and c", or "a, b, c and 4 more"."""
    shown = [*items[:most], f"{len(items) - most:,} more"] if len(items) > most else list(items)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def sentence(text: str) -> str:
    """Other people's text, closed with one full stop."""
    return " ".join(text.split()).rstrip(".") + "."


def kubectl(*arguments: str) -> str:
    return f"`{shlex.join(['kubectl', *arguments])}`"
