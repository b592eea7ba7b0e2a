"""Which pods the demo has, and where each runs. It is the same on every call."""

import random
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from monitoring.sources.demo.apps import App, Trouble
from monitoring.sources.demo.hardware import GENERAL, MACHINES, SAS_CLASS, SHORT_OF_DISK, Machine
from monitoring.sources.demo.services import SERVICES
from monitoring.sources.demo.sessions import SESSIONS

APPS = (*SERVICES, *SESSIONS)
SIDECAR_CPU_M, SIDECAR_MEMORY_MIB = 50, 64
GROWTH_DAYS = 30


class Replica(NamedTuple):
    app: App
    number: int
    machine: Machine | None

    @property
    def name(self) -> str:
        app = self.app
        if app.kind == "Pod":
            return app.name if app.replicas == 1 else f"{app.name}-{self.number + 1}"
        if app.kind in ("StatefulSet", "Notebook"):
            return f"{app.name}-{self.number}"
        parent = f"{app.name}-{template_hash(app)}" if app.kind == "Deployment" else app.name
        return f"{parent}-{_letters(f'{app.name}/{self.number}', 5)}"

    @property
    def trouble(self) -> Trouble:
        return self.app.trouble if self.number == self.app.replicas - 1 else ""

    @property
    def runs(self) -> bool:
        return self.trouble in ("", "oom-killed", "terminating")

    @property
    def age_days(self) -> float:
        first_few = self.app.replicas // 3
        if self.app.grows and self.number >= first_few:
            return GROWTH_DAYS * (self.app.replicas - self.number - 0.5) / (self.app.replicas - first_few)
        return 0.25 if self.trouble == "bad-image" else self.app.age_days


def _letters(seed: str, count: int) -> str:
    return "".join(random.Random(seed).choices("bcdfghjklmnpqrstvwxz2456789", k=count))


def template_hash(app: App) -> str:
    return _letters(f"{app.namespace}/{app.name}", 9)


@cache
def replicas() -> tuple[Replica, ...]:
    room = _Room()
    order = sorted(APPS, key=lambda app: (app.kind != "DaemonSet", not app.on, not app.spread, -app.cpu_m))
    return tuple(replica for app in order for replica in room.place(app))


class _Room:
    def __init__(self) -> None:
        self._cpu_m: Counter[Machine] = Counter()
        self._memory_mib: Counter[Machine] = Counter()

    def place(self, app: App) -> Iterator[Replica]:
        taken: list[Machine] = []
        daemon_hosts = [m for m in MACHINES if not (app.shut_out and SAS_CLASS in m.group.labels)]
        for number in range(len(daemon_hosts) if app.kind == "DaemonSet" else app.replicas):
            replica = Replica(app, number, None)
            if replica.trouble == "evicted":
                replica = replica._replace(machine=SHORT_OF_DISK)
            elif replica.trouble != "pending":
                machine = daemon_hosts[number] if app.kind == "DaemonSet" else self._choose(app, taken)
                taken.append(machine)
                self._cpu_m[machine] += app.cpu_m + app.sidecar * SIDECAR_CPU_M
                self._memory_mib[machine] += app.memory_mib + app.sidecar * SIDECAR_MEMORY_MIB
                replica = replica._replace(machine=machine)
            yield replica

    def _choose(self, app: App, taken: list[Machine]) -> Machine:
        group = GENERAL if app.drifted else app.group
        if app.on:
            return Machine(group, app.on[len(taken) % len(app.on)])

        def rank(machine: Machine) -> tuple[bool, int, float]:
            share = max(
                (self._cpu_m[machine] + app.cpu_m) / group.shape.allocatable_m,
                (self._memory_mib[machine] + app.memory_mib) / group.shape.allocatable_mib,
            )
            crowding = {"hosts": taken.count(machine), "zones": sum(m.zone == machine.zone for m in taken)}
            # Scheduled jobs go where there is room, as they would.
            appetite = 1 if app.daily_run else group.appetites[machine.number]
            return share > 0.97, crowding.get(app.spread, 0), share / appetite

        return min((machine for machine in MACHINES if machine.group is group), key=rank)
