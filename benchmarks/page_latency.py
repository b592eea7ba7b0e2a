"""Times the pages of a stored cluster, inside the server's process.

python -m benchmarks.page_latency CLUSTER
"""

import argparse

import django
from django.db import transaction
from django.test import Client

from benchmarks.api_latency import measure

LISTS = ("", "findings/", "nodes/", "namespaces/", "workloads/", "ratios/", "runtimes/", "polls/")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cluster")
    parser.add_argument("--user", default="admin")
    options = parser.parse_args()
    django.setup()
    from monitoring.models import User, Workload
    from monitoring.web.cells import subject_url

    user = User.objects.get(username=options.user)
    largest = Workload.objects.visible_to(user).filter(cluster__name=options.cluster).latest("pods")
    details = [
        subject_url(options.cluster, "", "Namespace", largest.namespace),
        subject_url(options.cluster, largest.namespace, largest.kind, largest.name),
    ]
    with transaction.atomic():
        client = Client(headers={"Host": "127.0.0.1"})
        client.force_login(user)
        print("median    p95 queries status  (ms)")
        for path in ["/", *(f"/clusters/{options.cluster}/{page}" for page in LISTS), *details]:
            print(measure(client, path))
        transaction.set_rollback(True)


if __name__ == "__main__":
    main()
