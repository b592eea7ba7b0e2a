"""The demo's usage as a function of time: a daily and weekly rhythm, noise, and what has changed of late."""

import random
from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from monitoring.kube.metrics import Reading, Sample
from monitoring.kube.resources import MIB, NANOCORES_PER_MILLICORE
from monitoring.sources.demo.apps import App
from monitoring.sources.demo.hardware import MACHINES, Machine
from monitoring.sources.demo.layout import GROWTH_DAYS, SIDECAR_CPU_M, SIDECAR_MEMORY_MIB, Replica, replicas

Floats = NDArray[np.float64]
Usage = tuple[Floats, Floats]  # millicores and bytes at each time; NaN while it isn't running

MAIN, SIDECAR = "main", "proxy"
DAY = 86_400
GREEDY_FOR_DAYS = 3
SYSTEM_CPU_M, SYSTEM_MEMORY_MIB = 180, 900  # what a node uses outside its pods


class Tracks(NamedTuple):
    containers: dict[tuple[str, str], dict[str, Usage]]
    nodes: dict[str, Usage]


class _Clock:
    """The times to give usage for, and the curves that all pods share."""

    def __init__(self, seconds: Floats, now: datetime) -> None:
        self.seconds = seconds
        self.days_ago = (now.timestamp() - seconds) / DAY
        hour, weekday = seconds % DAY / 3600, (seconds // DAY + 3) % 7
        office = np.exp(-(((hour - 13) / 4.5) ** 2)) * np.where(weekday < 5, 1, 0.3)
        night = np.exp(-((((hour + 10) % 24 - 12) / 3) ** 2))
        self.rhythms = {
            "office": 0.3 + 0.7 * office,
            "night": 0.2 + 0.8 * night,
            "steady": 0.85 + 0.15 * office,
            "greedy": 0.5 + 0.5 * office,
        }

    def noise(self, seed: float, period_seconds: int = 60) -> Floats:
        """From 0 to 1, and a function of the time alone."""
        scrambled: Floats = (
            np.sin(self.seconds // period_seconds % 100_003 * 12.9898 + seed * 78.233) * 43_758.5
        )
        return scrambled % 1


def tracks(seconds: Floats, now: datetime) -> Tracks:
    """Usage at these Unix times. Growth and idleness lead up to `now`, so that the problems stay put."""
    clock = _Clock(seconds, now)
    containers = {}
    hosted = defaultdict(list)
    for replica in replicas():
        if replica.machine and replica.runs:
            used = containers[replica.app.namespace, replica.name] = _containers(replica, clock)
            hosted[replica.machine].append((replica.app, used))
    return Tracks(containers, {machine.name: _node(machine, hosted[machine], clock) for machine in MACHINES})


def is_due(app: App, seconds: Floats | float) -> NDArray[np.bool_]:
    """False for a scheduled job between its runs."""
    start, length = app.daily_run or (0, DAY)
    return np.asarray((seconds / 60 - start) % (DAY // 60) < length)


def _containers(replica: Replica, clock: _Clock) -> dict[str, Usage]:
    app = replica.app
    traits = random.Random(f"{app.namespace}/{app.name}")
    peak_cpu = app.peak_cpu_m or app.cpu_m * traits.uniform(0.45, 0.85)
    peak_memory = app.peak_memory_mib or app.memory_mib * traits.uniform(0.55, 0.85)
    seed = traits.random() + replica.number
    rhythm = clock.rhythms[app.rhythm]
    cpu = peak_cpu * rhythm * (0.75 + 0.2 * clock.noise(seed) + 0.2 * clock.noise(seed, 3600))
    memory = peak_memory * (0.78 + 0.17 * rhythm + 0.05 * clock.noise(seed + 0.5, 3600))
    if app.rhythm == "greedy":
        cpu *= 12
    if app.grows:
        growth = 1 - 0.3 * np.clip(clock.days_ago / GROWTH_DAYS, 0, 1)
        cpu, memory = cpu * growth, memory * growth
    if app.idle_hours:
        cpu = np.where(clock.days_ago < app.idle_hours / 24, 2 + 4 * clock.noise(seed), cpu)
    running = np.where(is_due(app, clock.seconds) & (clock.days_ago <= replica.age_days), 1, np.nan)
    used = {MAIN: (cpu * running, memory * MIB * running)}
    if app.sidecar:
        used[SIDECAR] = (0.5 * SIDECAR_CPU_M * rhythm * running, 0.7 * SIDECAR_MEMORY_MIB * MIB * running)
    return used


def _node(machine: Machine, pods: list[tuple[App, dict[str, Usage]]], clock: _Clock) -> Usage:
    """The node's own usage. Its greedy pods are first given the CPU that is left."""
    cpu, memory = np.nansum([usage for _, used in pods for usage in used.values()], axis=0)
    cpu += SYSTEM_CPU_M
    if greedy := [used[MAIN][0] for app, used in pods if app.rhythm == "greedy"]:
        full = machine.group.shape.allocatable_m * (0.95 + 0.04 * clock.noise(machine.number))
        spare = np.where(clock.days_ago < GREEDY_FOR_DAYS, full - cpu, np.minimum(full - cpu, 0))
        for track in greedy:
            track += spare / len(greedy)
        cpu += spare
    return cpu, memory + SYSTEM_MEMORY_MIB * MIB


def demo_samples(times: list[datetime]) -> list[Sample]:
    used = tracks(np.array([at.timestamp() for at in times]), times[-1])
    return [_sample(used, step, at) for step, at in enumerate(times)]


def demo_sample(at: datetime) -> Sample:
    return demo_samples([at])[0]


def _sample(used: Tracks, step: int, at: datetime) -> Sample:
    def reading(usage: Usage) -> Reading:
        return Reading(int(usage[0][step] * NANOCORES_PER_MILLICORE), int(usage[1][step]))

    pods = {
        pod: {name: reading(usage) for name, usage in containers.items()}
        for pod, containers in used.containers.items()
        if not np.isnan(containers[MAIN][0][step])
    }
    return Sample(at, {name: reading(usage) for name, usage in used.nodes.items()}, pods)
