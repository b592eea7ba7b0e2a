from datetime import timedelta

import pytest
from django.utils import timezone

from monitoring.checks.base import Finding, Severity, Subject, Verdict
from monitoring.collecting.findings import reconcile
from monitoring.models import Cluster, FindingEvent

pytestmark = pytest.mark.django_db

WEB = Subject("shop", "Deployment", "web", "main")
START = timezone.now() - timedelta(days=1)


@pytest.fixture
def cluster():
    return Cluster.objects.create(name="prod")


def observe(cluster, hour, verdict):
    reconcile(cluster, "limit-ratio", verdict, START + timedelta(hours=hour))
    return cluster.findings.get()


def firing(severity=Severity.WARNING, ratio=80):
    return Verdict(
        [Finding(WEB, severity, f"{ratio}x", "Raise the request.", {"bytes": 2**40, "ratio": ratio})]
    )


def changes():
    return list(FindingEvent.objects.order_by("pk").values_list("change", flat=True))


def test_a_finding_keeps_its_identity_through_its_life(cluster):
    verdicts = [
        firing(),
        firing(ratio=90),
        firing(Severity.CRITICAL),
        firing(),
        Verdict(),
        Verdict(),
        firing(),
    ]
    seen = [observe(cluster, hour, verdict) for hour, verdict in enumerate(verdicts)]
    assert len({finding.pk for finding in seen}) == 1
    assert changes() == ["opened", "worse", "better", "resolved", "opened"]
    assert (seen[1].message, seen[1].numbers, seen[1].opened_at) == (
        "90x",
        {"bytes": 2**40, "ratio": 90},
        START,
    )
    assert (seen[4].status, seen[6].status, seen[6].opened_at) == (
        "resolved",
        "open",
        START + timedelta(hours=6),
    )


@pytest.mark.parametrize(
    "blind",
    [Verdict(unknown={WEB}), Verdict(unknown={WEB._replace(aspect="")}), Verdict.lacking("no metrics")],
)
def test_lack_of_data_resolves_nothing(cluster, blind):
    observe(cluster, 0, firing())
    finding = observe(cluster, 1, blind)
    assert (finding.status, finding.unconfirmed, changes()) == ("open", True, ["opened"])
    assert not observe(cluster, 2, firing()).unconfirmed


def test_an_older_observation_is_ignored(cluster):
    observe(cluster, 5, firing())
    assert observe(cluster, 4, Verdict()).status == "open"


def test_a_snooze_outlasts_polls_and_ends_by_itself(cluster, admin):
    observe(cluster, 0, firing()).snooze(timezone.now() + timedelta(days=1), "planned", admin)
    assert observe(cluster, 1, firing(ratio=90)).status == "snoozed"
    assert [cluster.findings.with_status(status).count() for status in ("open", "snoozed")] == [0, 1]
    cluster.findings.update(snoozed_until=timezone.now())
    assert [cluster.findings.with_status(status).count() for status in ("open", "snoozed")] == [1, 0]
