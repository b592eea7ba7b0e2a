"""A node's measured load, from the minute samples and the snapshot's own reading."""

from datetime import timedelta

from monitoring.checks.base import Observation
from monitoring.checks.facts import RecentNodeUsage
from monitoring.kube.metrics import Reading
from monitoring.kube.resources import CPU, NANOCORES_PER_MILLICORE

STALE_AFTER = timedelta(minutes=5)


def used(reading: Reading, resource: str) -> float:
    """In the unit of requests: millicores or bytes."""
    return reading.cpu_n / NANOCORES_PER_MILLICORE if resource == CPU else reading.memory_bytes


def latest_readings(observation: Observation, node: str, span: timedelta) -> list[Reading]:
    """The readings of the last `span`, oldest first. A dump has one at most."""
    recent = observation.fact(RecentNodeUsage)
    series = list(recent.readings.get(node, ())) if recent else []
    usage = observation.snapshot.usage
    own = usage.nodes.get(node)
    if not series:
        return [own] if own else []
    if own and usage.at and usage.at > series[-1][0] and own != series[-1][1]:
        series.append((usage.at, own))
    newest = series[-1][0]
    if observation.now and observation.now - newest > STALE_AFTER:
        return []
    return [reading for at, reading in series if newest - at < span]
