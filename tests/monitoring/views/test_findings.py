from datetime import timedelta

import pytest
from django.utils import timezone

from monitoring.web.evidence import Grid, evidence
from tests.stored import stored_cluster

FINDINGS = "/clusters/prod/findings/"


@pytest.fixture
def finding(db, add_finding):
    return add_finding(stored_cluster())


def in_days(days):
    return timezone.localdate() + timedelta(days=days)


def test_a_snooze_hides_a_finding_until_it_is_ended(read, finding):
    url = f"{FINDINGS}{finding.pk}/"
    read.client.post(url, {"until": in_days(3), "reason": "Fixed in the next release"})
    assert read.rows(FINDINGS) == []
    assert [row["Subject"] for row in read.rows(f"{FINDINGS}?status=snoozed")] == ["web"]
    assert "Snoozed by admin" in read.text(url)

    read.client.post(url, {"wake": "1"})
    assert [(row["Subject"], row["Severity"]) for row in read.rows(FINDINGS)] == [("web", "warning")]


@pytest.mark.parametrize(
    ("days", "reason", "error"),
    [(0, "Known", "must end in the future"), (400, "Known", "within a year"), (3, " ", "is required")],
)
def test_a_bad_snooze_changes_nothing(admin_client, finding, days, reason, error):
    response = admin_client.post(f"{FINDINGS}{finding.pk}/", {"until": in_days(days), "reason": reason})
    assert error in response.text
    finding.refresh_from_db()
    assert finding.status == "open"


def test_numbers_are_shown_in_their_units():
    pods = [{"pod": "a", "used_m": 1500, "requested_m": None}]
    shown = evidence({"cpu_ratio": 80.0, "limit_bytes": 2**31, "used_percent": 95.2, "pods": pods})
    assert shown.facts == [("CPU ratio", "80"), ("Limit", "2 GiB"), ("Used", "95%")]
    assert shown.grids == [Grid("Pods", ["Pod", "Used", "Requested"], [["a", "1.5 cores", "unknown"]])]
