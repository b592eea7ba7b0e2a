"""Puts generated cases to the real kube-scheduler and to the simulator, and tallies where they differ."""

import random
import re
from collections import Counter
from dataclasses import dataclass, field

from recommendations.scheduler.demand import Demand
from recommendations.scheduler.explain import refusals
from recommendations.scheduler.policies import with_default
from recommendations.scheduler.preemption import preemptions
from recommendations.scheduler.simulator import Simulator
from tests import builders as b
from tests.recommendations.scheduler.worlds import PRIORITIES, World
from tests.services.kube_api import path_of
from tests.services.processes import wait_until

# Words of the scheduler's message, and the filter of ours that they stand for.
FILTERS = {
    "were unschedulable": "cordon",
    "untolerated taint": "taints",
    "node affinity/selector": "node_affinity",
    "free ports": "host_ports",
    "Insufficient cpu": "cpu",
    "Insufficient memory": "memory",
    "Insufficient ephemeral-storage": "ephemeral-storage",
    f"Insufficient {b.GPU}": b.GPU,
    "Too many pods": "pods",
    "PersistentVolume's node affinity": "volumes",
    "topology spread": "topology_spread",
    "pod affinity rules": "pod_affinity",
    "anti-affinity rules": "pod_anti_affinity",
}


@dataclass
class Tally:
    cases: int = 0
    placed: int = 0
    contested: int = 0  # placed where our top-scored nodes were only some of those that fit
    violations: int = 0
    filters: Counter = field(default_factory=Counter)
    wrong_verdicts: list = field(default_factory=list)
    wrong_reasons: list = field(default_factory=list)
    wrong_choices: list = field(default_factory=list)


def key_of(pod):
    return pod["metadata"]["namespace"], pod["metadata"]["name"]


def simulated(objects, policy):
    """A run of the cluster as it is, and each pod's index in it."""
    demand = Demand(b.snapshot(objects), policies=with_default(policy))
    return Simulator(demand).as_it_is(), {(pod.namespace, pod.name): i for i, pod in enumerate(demand.pods)}


def compare_placements(plane, policy, seed, worlds, rounds):
    """Each round sends one pod to every world. Those that are placed stay, so the worlds fill up."""
    rng, tally = random.Random(seed), Tally()
    worlds = [World(f"w{number}", rng) for number in range(worlds)]
    objects = b.flatten(world.objects() for world in worlds)
    for world in worlds:
        for _ in range(rng.randint(2, 6)):
            leaving = {"delete_by": b.NOW} if world.chance(0.15) else {}
            objects.append(world.pod(rng.choice(world.node_names), phase="Pending", **leaving))
    plane.load(objects)
    plane.start_scheduler(policy)
    for _ in range(rounds):
        probes = [world.pod() | {"status": {}} for world in worlds]
        run, index = simulated([objects, probes], policy)
        plane.load(probes)
        refused = {key_of(pod): pod for pod in plane.wait_for_scheduling()}
        for probe in probes:
            key = key_of(probe)
            if key in refused:
                plane.delete(path_of(probe))
                _compare_refusal(tally, run, index[key], refused[key])
            else:
                probe["spec"]["nodeName"] = plane.get(path_of(probe))["spec"]["nodeName"]
                objects.append(probe)
                _compare_choice(tally, run, index[key], probe)
            tally.cases += 1
    return tally


def _compare_choice(tally, run, pod, real):
    ranking, node = run.rank(pod), run.simulator.node_index[real["spec"]["nodeName"]]
    tally.placed += 1
    tally.contested += len(ranking.best) < len(ranking.nodes)
    if node not in ranking.nodes:
        tally.wrong_verdicts.append(real)
    elif node not in ranking.best:
        tally.wrong_choices.append(real)


def _compare_refusal(tally, run, pod, real):
    if len(run.rank(pod).nodes):
        tally.wrong_verdicts.append(real)
    message = real["status"]["conditions"][0]["message"].partition(" preemption:")[0]
    theirs, ours = Counter(), Counter()
    for count, reason in re.findall(r"[:,] (\d+) ([^,]+)", message):
        theirs[next(name for words, name in FILTERS.items() if words in reason)] += int(count)
    for refusal in refusals(run, pod):
        ours[refusal.resource or refusal.filter] += len(refusal.nodes)
    tally.filters.update(theirs.keys())
    if ours != theirs:
        tally.wrong_reasons.append((key_of(real), ours, message))


def compare_preemptions(plane, policy, seed, worlds):
    """One important pod arrives in each of many crowded worlds."""
    rng, tally = random.Random(seed), Tally()
    worlds = [World(f"w{number}", rng) for number in range(worlds)]
    objects = b.flatten(
        [b.priority_class(name, value) for name, value in PRIORITIES.items()],
        b.priority_class("polite", 1000, preemptionPolicy="Never"),
        [_crowded(world) for world in worlds],
    )
    classes = rng.choices(["p-high", "p-top", "polite"], [6, 6, 1], k=len(worlds))
    probes = [
        world.pod(rules=0.6, priorityClassName=name, containers=[b.container(cpu="1800m")], resources=None)
        for world, name in zip(worlds, classes, strict=True)
    ]
    run, index = simulated([objects, probes], policy)
    plane.load(objects + probes)
    plane.start_scheduler(policy)

    def settled():
        plane.act_as_kubelets()
        waiting = plane.pods(field_selector="spec.nodeName%3D")
        return all(
            p["status"].get("conditions") and not p["status"].get("nominatedNodeName") for p in waiting
        )

    wait_until(settled, "every preemption to finish")
    hosts = {key_of(pod): pod["spec"].get("nodeName") for pod in plane.pods()}
    for world, probe in zip(worlds, probes, strict=True):
        gone = {pod for key, pod in index.items() if key[0] in world.namespaces and key not in hosts}
        _compare_victims(tally, run, index[key_of(probe)], hosts[key_of(probe)], gone)
    return tally


def _crowded(world):
    rng, objects = world.rng, world.objects()
    for node in world.nodes:
        cpu, count = int(node["status"]["allocatable"]["cpu"][:-1]), rng.randint(2, 4)
        for _ in range(count):
            size = {
                "containers": [b.container(cpu=f"{cpu // count - rng.randrange(50)}m")],
                "resources": None,
            }
            name = rng.choices(list(PRIORITIES), [4, 4, 2, 1])[0]
            objects.append(
                world.pod(node["metadata"]["name"], 0.3, priorityClassName=name, initContainers=[], **size)
            )
    budgets = [b.budget(app, namespace=world.namespaces[0], allowed=rng.choice([0, 0, 1])) for app in "ab"]
    return objects + budgets


def _compare_victims(tally, run, pod, host, gone):
    tally.cases += 1
    options = [] if len(run.rank(pod).nodes) else preemptions(run, pod)
    outcomes = [(run.simulator.nodes[option.node].name, set(option.victims)) for option in options]
    tally.placed += bool(gone)
    tally.violations += any(option.violations for option in options)
    if bool(options) != bool(gone):
        tally.wrong_verdicts.append((host, gone, outcomes))
    elif gone and (host, gone) not in outcomes:
        tally.wrong_choices.append((host, gone, outcomes))
