"""Clusters with chosen findings, and the job that tells of them."""

from monitoring.jobs.queue import enqueue
from tests import builders
from tests.stored import run_jobs, stored_cluster

CALM = {"cpu": "1", "cpu_limit": "1", "memory": "256Mi", "memory_limit": "256Mi"}
RISKY = CALM | {"cpu": "100m", "cpu_limit": "2"}


def cluster_with(*risky, name="prod", **fields):
    """One warning for each `namespace/workload`. The same name polls again."""
    workloads = [
        builders.deployment(workload, namespace=namespace, on=["a"], **RISKY)
        for namespace, workload in (path.split("/") for path in risky)
    ]
    fixed = builders.node("a", cpu="64"), *map(builders.namespace, ("shop", "secret"))
    return stored_cluster(*fixed, *workloads, name=name, **fields)


def tick():
    enqueue("alerts")
    [job] = run_jobs("alerts")
    assert job.error == ""


def part(mail, subtype="plain"):
    return mail.get_body([subtype]).get_content()


def subjects(mailbox):
    return [mail["Subject"].removeprefix("[Guardrails] ") for mail in mailbox.messages]
