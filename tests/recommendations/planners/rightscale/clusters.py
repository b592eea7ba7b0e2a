"""A made-up price list, clusters on it, and the nodes that a plan would create."""

import random
from itertools import cycle, islice

from recommendations.planners.rightscale.options import Options
from recommendations.planners.rightscale.planner import plan_cluster
from recommendations.prices.reading import read_catalog
from recommendations.scheduler.demand import Demand
from recommendations.scheduler.shapes import daemon_pods
from recommendations.scheduler.simulator import Simulator
from tests.builders import apart, daemonset, deployment, node, snapshot, toleration

PRICES = """\
instance_type,vcpu,memory_mib,gpu,gpu_model,allocatable_cpu_m,allocatable_memory_mib,max_pods,usd_per_hour,spot_usd_per_hour
m1.xlarge,4,16384,0,,3900,15000,30,0.2,0.08
m1.4xlarge,16,65536,0,,15800,62000,110,0.8,0.3
c1.2xlarge,8,16384,0,,7900,15000,60,0.32,0.1
r1.2xlarge,8,65536,0,,7900,62000,60,0.52,0.2
m1g.xlarge,4,16384,0,,3900,15000,30,0.12,0.05
t1.xlarge,4,16384,0,,3900,15000,30,0.05,0.02
g1.xlarge,4,16384,1,small,3900,15000,30,0.5,0.2
g1.8xlarge,32,131072,4,small,31800,125000,110,3,1
p1.8xlarge,32,131072,4,large,31800,125000,110,8,3
"""
CATALOG = read_catalog(PRICES.encode(), "prices.csv")
ZONES = ("a", "b", "c")
ZONE = "topology.kubernetes.io/zone"


def pool(count, instance_type="m1.4xlarge", name="general", zones=ZONES, **options):
    listed = CATALOG.find(instance_type, "")
    size = {
        "cpu": f"{listed.allocatable_cpu_m}m",
        "memory": listed.allocatable_memory_bytes,
        "gpu": listed.gpus,
    }
    size |= {"pods": listed.max_pods, "instance_type": instance_type}
    return [
        node(f"{name}-{n}", pool=name, zone=zones[n % len(zones)], **size | options) for n in range(count)
    ]


def on(nodes, replicas):
    return list(islice(cycle(each["metadata"]["name"] for each in nodes), replicas))


def plan_for(*objects, catalog=CATALOG, **options):
    return plan_cluster(snapshot(*objects), catalog, Options(**{"headroom": 0} | options)).plan


def counts(plan):
    return {group.instance_type: group.count for group in plan.groups}


def zone_spread(name):
    rule = {"topologyKey": ZONE, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
    return [rule | {"labelSelector": {"matchLabels": {"app": name}}}]


def mixed_cluster(seed, apps=12):
    """Two pools, one of them tainted, with pods of many sizes and rules."""
    chance = random.Random(seed)
    general, data = pool(12), pool(6, name="data", labels={"class": "data"}, taints=["class=data"])
    objects = [
        general,
        data,
        daemonset("agent", on=on(general + data, 18), tolerations=[{"operator": "Exists"}]),
    ]
    for number in range(apps):
        name, cpu = f"app{number}", chance.choice([100, 250, 500, 1000, 3000])
        rules = chance.choice(
            [{}, {"affinity": apart({"app": name})}, {"topologySpreadConstraints": zone_spread(name)}]
        )
        nodes = general
        if number % 4 == 0:
            nodes, rules = (
                data,
                rules | {"nodeSelector": {"class": "data"}, "tolerations": [toleration("class=data")]},
            )
        size = {"cpu": f"{cpu}m", "memory": f"{cpu * chance.choice([1, 4, 7])}Mi"}
        objects.append(deployment(name, on=on(nodes, chance.randint(1, 6)), **size, **rules))
    return objects


def planned_nodes(plan):
    """Manifests made from nothing but what the plan says."""
    return [
        node(
            f"{group.name}-{zone}-{number}",
            cpu=f"{group.allocatable['cpu']}m",
            memory=group.allocatable["memory"],
            pods=group.allocatable["pods"],
            gpu=group.allocatable.get("nvidia.com/gpu"),
            zone=zone,
            labels=group.labels,
            taints=list(map(str, group.taints)),
        )
        for group in plan.groups
        for zone, count in group.zones.items()
        for number in range(count)
    ]


def failed_orders(cluster, nodes, orders=100):
    """How many random orders leave one of the cluster's pods without a place on these nodes."""
    pods = [pod for pod in cluster.pods if not pod.is_daemon]
    daemons = daemon_pods(cluster)
    demand = Demand(cluster, pods + daemons)
    simulator = Simulator(demand, snapshot(nodes).nodes, range(len(pods), len(demand.pods)))
    return sum(
        len(simulator.start(seed).schedule(random.Random(seed).sample(range(len(pods)), len(pods)))) > 0
        for seed in range(orders)
    )


def training_cluster():
    """Two pods that each need a whole node, among small ones that would scatter over all of them."""
    nodes = pool(10, "g1.8xlarge")
    return [
        nodes,
        daemonset("agent", on=on(nodes, 10)),
        deployment("huge", on=on(nodes, 2), cpu="24", gpu=4),
        deployment("small", on=on(nodes[2:], 24), cpu="2", gpu=1),
    ]
