import pytest

from tests import builders
from tests.api_client import ApiClient
from tests.stored import stored_cluster

RISKY = {"cpu": "100m", "memory": "256Mi", "cpu_limit": "8", "memory_limit": "256Mi"}


@pytest.fixture
def api(admin):
    return ApiClient(admin)


@pytest.fixture
def prod(db):
    return stored_cluster(
        builders.node("a", cpu="4"),
        builders.node("b", cpu="4"),
        builders.deployment("web", namespace="shop", on=["a", "a"], **RISKY),
        builders.pod("lone", namespace="lab", node="b", cpu="1", cpu_limit="1", memory_limit="128Mi"),
        builders.node_metrics("a", cpu="3"),
    )
