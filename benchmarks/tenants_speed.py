"""Times the tenants job and its pages on a generated cluster.

python -m benchmarks.tenants_speed [--namespaces 1000] [--days 60]

It uses a throwaway data folder, or the empty database in DATABASE_URL.
"""

import argparse
import os
import tempfile

import django
import numpy as np

from benchmarks.rightsize_speed import timed

PODS_PER_NAMESPACE = 15
NAMESPACES_PER_TENANT = 10


def fill(namespaces, days):
    from recommendations.tenants.managing import add_by_label
    from tests.builders import deployment, namespace, node, quota
    from tests.recommendations.tenants.past import store_past
    from tests.stored import stored_cluster

    random, names = np.random.default_rng(1), [f"ns-{number}" for number in range(namespaces)]
    objects = [
        [
            node(name),
            namespace(name, labels={"team": f"team-{number // NAMESPACES_PER_TENANT}"}),
            quota(
                "compute", {"cpu": "2", "memory": "4Gi"}, namespace=name, used={"cpu": "1", "memory": "2Gi"}
            ),
            *(deployment(f"app-{n}", namespace=name, on=[name] * 3) for n in range(PODS_PER_NAMESPACE // 3)),
        ]
        for number, name in enumerate(names)
    ]
    cluster = stored_cluster(objects)
    loads = {name: random.uniform(200, 1800, (2, 24 * days)) for name in names}
    store_past(cluster, loads, days=days, nodes=namespaces)
    add_by_label(cluster, "team")
    return cluster


def measure(namespaces, days):
    from django.core.management import call_command
    from django.test import Client

    from monitoring.collecting.folding import fold_samples
    from monitoring.models import User
    from tests.stored import run_jobs

    call_command("migrate", verbosity=0)
    cluster = fill(namespaces, days)
    fold_samples(cluster)
    timed("The job, with every month open", lambda: print(*(job.result for job in run_jobs("tenants"))))
    client = Client(headers={"Host": "127.0.0.1"})
    client.force_login(User.objects.create_superuser("timer"))
    for prefix in ("", "/api/v1"):
        month = f"statements/{cluster.statements.first().month:%Y-%m}"
        for page in ("tenants", "tenants/team-0", month, "quotas", "quotas/ns-0"):
            path = f"{prefix}/clusters/prod/{page}/"
            assert client.get(path).status_code == 200
            timed(path, lambda path=path: client.get(path))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--namespaces", type=int, default=1000)
    parser.add_argument("--days", type=int, default=60)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(GUARDRAILS_DATA_DIR=folder, DJANGO_SETTINGS_MODULE="guardrails.settings")
        django.setup()
        measure(options.namespaces, options.days)


if __name__ == "__main__":
    main()
