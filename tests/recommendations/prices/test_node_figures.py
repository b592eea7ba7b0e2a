import pytest
from msgspec.structs import replace

from monitoring.kube.resources import GIB, MIB
from recommendations.prices.allocatable import allocatable
from recommendations.prices.catalog import Catalog, InstanceType
from recommendations.prices.estimates import Rates, estimated_catalog
from recommendations.prices.nodes import NodePrice, price_nodes
from tests.builders import node, snapshot

M5 = InstanceType("m5.xlarge", 4000, 16 * GIB, 0.2, 0.08)
RATES = Rates(core_hour=0.01, gib_hour=0.001, gpu_hour=1.0)


def nodes(*manifests):
    return snapshot(*manifests).nodes


@pytest.mark.parametrize(
    ("name", "cpu_m", "memory_mib", "pods"),
    [
        ("m5.xlarge", 3920, 16384 * 0.925 - (11 * 58 + 255) - 100, 58),
        ("Standard_D4s_v5", 3860, 16384 * 0.975 - (20 * 110 + 50) - 100, 110),
        ("n2-standard-4", 3920, 16384 * 0.975 - (1024 + 819.2 + 819.2) - 100, 110),
    ],
)
def test_each_providers_formula(name, cpu_m, memory_mib, pods):
    room = allocatable(replace(M5, name=name))

    assert room == {"cpu": cpu_m, "memory": pytest.approx(memory_mib * MIB), "pods": pods}


@pytest.mark.parametrize("live", [3820, 3990])
def test_live_figures_beat_the_formula(live):
    assert allocatable(M5, nodes(node("a", cpu=f"{live}m", instance_type="m5.xlarge")))["cpu"] == live


def test_between_live_figures_and_the_lists_the_smaller_wins():
    listed = replace(M5, allocatable_cpu_m=3900, allocatable_memory_bytes=14 * GIB, max_pods=58)
    live = nodes(node("a", cpu="3820m", memory="15Gi", pods=110, instance_type="m5.xlarge"))

    assert allocatable(listed, live) == {"cpu": 3820, "memory": 14 * GIB, "pods": 58}


def test_another_type_keeps_the_pools_pod_limit_where_that_is_a_setting():
    pool = nodes(node("a", pods=30, instance_type="Standard_D2s_v5"))

    assert allocatable(replace(M5, name="Standard_D4s_v5"), pool)["pods"] == 30


def test_a_node_that_the_list_lacks_is_estimated_and_marked():
    present = nodes(
        node("listed", instance_type="m5.xlarge"),
        node("spot", instance_type="m5.xlarge", labels={"eks.amazonaws.com/capacityType": "SPOT"}),
        node("unknown", instance_type="z9.huge"),
        node("with-card", instance_type="n1-standard-4", gpu=1),
        node("card-in-price", instance_type="m5.xlarge", gpu=1),
        node("virtual", labels={"type": "virtual-kubelet"}),
    )

    assert price_nodes(present, Catalog((M5, replace(M5, name="n1-standard-4"))), RATES) == {
        "listed": NodePrice(0.2, listed=True),
        "spot": NodePrice(0.08, listed=True),
        "unknown": NodePrice(pytest.approx(0.056), listed=False),
        "with-card": NodePrice(1.2, listed=False),
        "card-in-price": NodePrice(0.2, listed=True),
    }


def test_without_a_list_the_clusters_own_shapes_stand_beside_generic_ones():
    catalog = estimated_catalog(nodes(node("a", cpu="24", memory="96Gi", gpu=2)), RATES)

    assert catalog.estimated
    assert catalog.find("24cpu-96gib-2gpu", "").usd_per_hour == pytest.approx(0.24 + 0.096 + 2)
    assert catalog.find("generic-8cpu-32gib", "").usd_per_hour == pytest.approx(0.112)
    assert [instance.name for instance in catalog.types if instance.gpus] == ["24cpu-96gib-2gpu"]
