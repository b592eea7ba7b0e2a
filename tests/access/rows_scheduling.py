from tests.access import OWN_NAMESPACE, Row
from tests.stored import run_jobs

SIZE = {"replicas": 2, "cpu": "1", "memory": "1Gi", "gpus": 0}
POD = {"namespace": OWN_NAMESPACE, "pod": "web-0"}
OPTIONS = {"by": "requests", "ceiling": 1, "cool_down_minutes": 5}


def prepare(world):
    run_jobs("rebalance", "pending", "loss", "policies")


ROWS = [
    *(Row(name, "cluster") for name in ("rebalance", "fit", "loss", "pending", "policies")),
    Row("rebalance", "cluster", method="post", data=OPTIONS, status=302),
    Row("rebalance", "admin", method="post", data=OPTIONS | {"keep": "1"}, status=302),
    Row("fit", "cluster", method="post", data=SIZE, status=302),
    Row("pending", "cluster", method="post", data=POD, status=302),
    Row("policies", "admin", method="post", data={"policies": "volcano: binpack"}, status=302),
    *(Row(f"api:{name}", "cluster") for name in ("rebalance", "loss", "pending", "policies")),
    Row("api:rebalance", "cluster", method="post", data=OPTIONS),
    Row("api:fit", "cluster", method="post", data=SIZE),
    Row("api:pending", "cluster", method="post", data=POD),
    Row("api:rebalance-settings", "cluster"),
    Row("api:rebalance-settings", "admin", method="put", data=OPTIONS),
    Row("api:policy-settings", "cluster"),
    Row("api:policy-settings", "admin", method="put", data={"volcano": "binpack"}),
]
