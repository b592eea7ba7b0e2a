"""Runs the registered checks on a stored cluster."""

import logging
from datetime import datetime

from django.db import transaction
from django.utils.module_loading import import_string

from monitoring import registry
from monitoring.checks.base import Observation, Verdict
from monitoring.checks.running import run_check
from monitoring.collecting import findings, snapshots
from monitoring.jobs.queue import enqueue
from monitoring.jobs.running import Run
from monitoring.kube.snapshot import Snapshot
from monitoring.models import Cluster

logger = logging.getLogger(__name__)


def judge(cluster: Cluster, snapshot: Snapshot, *cadences: str) -> dict[str, Verdict]:
    """Judges as of `snapshot.at`, and stores nothing."""
    checks = [check for check in registry.checks().values() if check.cadence in cadences]
    loaders = registry.fact_loaders()
    needed = {kind for check in checks for kind in check.needs if kind in loaders}
    facts = {kind: import_string(loaders[kind])(cluster, snapshot) for kind in needed}
    firing = findings.firing(cluster, [check.name for check in checks])
    verdicts = {}
    for check in checks:
        observation = Observation(snapshot, snapshot.at, facts, firing[check.name])
        try:
            verdicts[check.name] = run_check(check, observation, cluster.settings_of(check))
        except Exception:
            # One check tripping over an odd object must not cost the cluster its poll.
            logger.exception("Check %s failed on %s", check.name, cluster.name)
            verdicts[check.name] = Verdict.lacking("The check failed; the server's log has the details.")
    return verdicts


@transaction.atomic
def store_verdicts(cluster: Cluster, verdicts: dict[str, Verdict], at: datetime) -> None:
    for name, verdict in verdicts.items():
        findings.reconcile(cluster, name, verdict, at)


def lock_for_verdicts(cluster: Cluster) -> None:
    """If thresholds changed since `cluster` was read, its verdicts may overwrite better ones: judge again."""
    judged_with = cluster.check_settings
    cluster.lock()
    if cluster.check_settings != judged_with:
        enqueue("recheck", cluster)


def run_slow_checks(run: Run) -> None:
    _rejudge(run, "plan")


def recheck(run: Run) -> None:
    """After thresholds or plans change. A polled cluster's `sample` checks catch up within the minute."""
    _rejudge(run, "poll", "plan", *([] if run.cluster.poll_interval else ["sample"]))


def _rejudge(run: Run, *cadences: str) -> None:
    cluster = run.cluster
    if (polled_at := cluster.polled_at) is None:
        return
    verdicts = judge(cluster, snapshots.latest(cluster), *cadences)
    with transaction.atomic():
        lock_for_verdicts(cluster)
        run.confirm()
        store_verdicts(cluster, verdicts, polled_at)
