"""A small cluster on dear nodes, and a list that has cheaper ones."""

from datetime import timedelta

from django.core.files.base import ContentFile
from django.utils import timezone

from recommendations.pricing import lists
from tests import builders as b
from tests.stored import run_jobs, stored_cluster

PAGES, API = "/clusters/prod/", "clusters/prod/"
PRICES = """instance_type,vcpu,memory_mib,usd_per_hour,spot_usd_per_hour,arch
dear.4x,16,65536,2.0,0.8,amd64
cheap.1x,4,16384,0.2,0.08,amd64
arm.1x,4,16384,0.1,0.04,arm64
"""
OPTIONS = {"headroom": 10, "growth": 0, "min_vcpu": 0, "max_vcpu": 0, "max_groups": 3}


def poll(pods=4, *extra, hours_ago=0, nodes=3, cpu="1", **node_fields):
    names = [f"n{number}" for number in range(nodes)]
    return stored_cluster(
        [b.node(name, cpu="16", memory="64Gi", instance_type="dear.4x", **node_fields) for name in names],
        b.deployment("web", on=[names[number % nodes] for number in range(pods)], cpu=cpu, memory="1Gi"),
        *extra,
        at=timezone.now() - timedelta(hours=hours_ago),
    )


def priced(cluster, prices=PRICES):
    lists.choose(cluster, lists.upload("list", ContentFile(prices.encode()), "prices.csv"))
    return cluster


def plan(*kinds):
    assert {job.error for job in run_jobs("rightscale", *kinds)} == {""}
