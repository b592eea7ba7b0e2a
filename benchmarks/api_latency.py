"""Times each GET endpoint that needs no id, on a stored cluster, inside the server's process.

python -m benchmarks.api_latency CLUSTER
"""

import argparse
import statistics
import time

import django
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext

import guardrails  # noqa: F401 (it chooses the settings)

RUNS = 20
HARDER = ("pods/?page_size=1000", "pods/?q=web&ordering=-cpu_used_m", "findings/?status=all&ordering=name")


def measure(client: Client, path: str) -> str:
    with CaptureQueriesContext(connection) as queries:
        status = client.get(path).status_code
        query_count = len(queries)
    times = []
    for _ in range(RUNS):
        started = time.perf_counter()
        client.get(path)
        times.append((time.perf_counter() - started) * 1000)
    p95 = statistics.quantiles(times, n=20, method="inclusive")[-1]
    return f"{statistics.median(times):6.1f} {p95:6.1f} {query_count:7} {status:6}  {path}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cluster")
    parser.add_argument("--user", default="admin")
    options = parser.parse_args()
    django.setup()
    from monitoring.models import Token, User

    with transaction.atomic():
        token = Token.issue(User.objects.get(username=options.user))
        client = Client(headers={"Authorization": f"Bearer {token}", "Host": "127.0.0.1"})
        described = client.get("/api/v1/schema/").json()["paths"]
        paths = [path.replace("{cluster}", options.cluster) for path in described if "get" in described[path]]
        print("median    p95 queries status  (ms)")
        for path in [*paths, *(f"/api/v1/{path}" for path in HARDER)]:
            if "{" not in path:
                print(measure(client, path))
        transaction.set_rollback(True)


if __name__ == "__main__":
    main()
