from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from monitoring.alerts import rules
from monitoring.alerts.recipients import digest_readers
from monitoring.alerts.sending import latest_turn
from monitoring.alerts.trials import TESTS_AN_HOUR, preview
from monitoring.models import Cluster, Finding, User
from tests.api_client import ApiClient
from tests.monitoring.alerts.world import cluster_with, part, subjects, tick
from tests.stored import member, run_jobs, tenant


def test_the_mail_says_what_to_do_and_comes_once_a_day(admin, smtp, settings, wait):
    settings.PUBLIC_URL = "https://guardrails.example.test"
    cluster_with("shop/web")
    finding = Finding.objects.get(check_name="limit-ratio")
    tick()
    wait(hours=1)
    tick()

    [mail] = smtp.messages
    assert (mail["To"], mail["Subject"]) == (admin.email, "[Guardrails] prod: first summary, 1 warning")
    assert f"{finding.message}\r\n   Do this: {finding.next_step}" in part(mail)
    link = f"https://guardrails.example.test/clusters/prod/findings/{finding.pk}/"
    assert link in part(mail)
    assert f'href="{link}"' in part(mail, "html")


def test_the_next_digest_tells_what_changed_since(admin, smtp, wait):
    cluster_with("shop/web", "shop/old")
    tick()
    wait(days=1)
    cluster_with("shop/web", "shop/fresh")
    tick()

    assert subjects(smtp)[1] == "prod: 2 warnings, 1 new or worse, 1 resolved"
    assert "shop/fresh" in part(smtp.messages[1]).partition("Resolved")[0]
    assert "shop/old" in part(smtp.messages[1]).partition("Resolved")[2]


def test_digests_come_at_seven_in_each_readers_time_zone(rule, smtp, wait):
    for name, zone in [("east", "Asia/Tokyo"), ("west", "America/New_York")]:
        user = member(name, cluster_with("shop/web"))
        ApiClient(user).patch("me/", {"time_zone": zone})
    rules.save({"schedule": "daily", "users": ["east"]}, rule)
    rules.save({"name": "weekly", "schedule": "weekly", "users": ["west"]})
    wait(minutes=30)
    tick()
    arrivals = []
    for hours in (9, 1, 23, 1, 109, 1):
        smtp.messages.clear()
        wait(hours=hours)
        tick()
        arrivals += [f"{timezone.now():%a %H} {mail['To'][:4]}" for mail in smtp.messages]

    # After days without a run, one digest covers them all. New York is on summer time by then.
    assert arrivals == ["Tue 22 east", "Wed 22 east", "Mon 11 east", "Mon 11 west"]


@pytest.mark.parametrize(
    ("now", "weekly", "turn"),
    [
        ("03-27 05:59", False, "03-26 06:00"),
        ("03-28 05:00", False, "03-28 05:00"),  # the clocks went forward
        ("03-28 04:59", False, "03-27 06:00"),
        ("03-29 04:59", True, "03-22 06:00"),
        ("03-29 05:00", True, "03-29 05:00"),
    ],
)
def test_a_day_turns_at_the_local_hour(now, weekly, turn):
    now, turn = (datetime.fromisoformat(f"2027-{text}Z") for text in (now, turn))
    assert latest_turn(now, "Europe/Berlin", weekly=weekly).astimezone(UTC) == turn


def test_it_is_on_by_default_only_for_admins(admin):
    cluster = cluster_with()
    for role in ("viewer", "admin"):
        member(f"cluster-{role}", cluster, role=role)
    member("tenant-admin", cluster, role="admin", of=tenant(cluster, "shop"))
    assert {user.username for user in digest_readers()} == {"admin", "cluster-admin"}

    ApiClient(admin).patch("me/", {"wants_digest": False})
    ApiClient(User.objects.get(username="cluster-viewer")).patch("me/", {"wants_digest": True})
    User.objects.filter(username="cluster-admin").update(is_active=False)
    assert {user.username for user in digest_readers()} == {"cluster-viewer"}


def test_there_is_no_mail_with_nothing_to_tell(admin, smtp):
    cluster_with("shop/web")
    for finding in Finding.objects.all():
        finding.snooze(timezone.now() + timedelta(days=2), "Known", admin)
    tick()
    assert smtp.messages == []


def test_dumps_are_told_once_and_the_demo_gives_way_to_real_clusters(admin, smtp, wait):
    cluster_with("shop/web", name="demo", origin="demo")
    assert "made-up demo data" in preview(admin).as_message().text

    cluster_with("shop/web", name="dump", origin="import")
    tick()
    wait(days=1)
    tick()
    assert subjects(smtp) == ["dump: first summary, 1 warning"]


def test_a_large_fleet_is_named_in_full_but_described_in_brief(admin, wait):
    Cluster.objects.bulk_create(Cluster(name=f"c{number:02}") for number in range(12))
    wait(hours=1)
    message = preview(admin).as_message()

    assert message.subject.endswith("12 clusters: 12 without fresh data")
    assert message.text.count("Do this") == 10
    assert "c11: It is not being polled, and it has never been read." in message.text


def test_names_stay_text(admin):
    cluster_with("shop/web")
    Finding.objects.update(name="<b>web</b>", next_step="Set a < b & c")
    message = preview(admin).as_message()

    assert "<b>" not in message.html
    assert "Set a < b & c" in message.text


def test_the_page_previews_and_sends_a_copy_without_using_up_the_daily_one(admin_client, smtp):
    cluster_with("shop/web")
    admin_client.post(
        "/digest/", {"email": "new@example.test", "time_zone": "UTC", "wants_digest": "on", "send": ""}
    )
    run_jobs("alert-test")
    page = admin_client.get("/digest/").content.decode()

    assert "shop/web" in page
    assert "A test went to new@example.test" in page
    assert 'value="new@example.test"' in page
    assert 'value="UTC" selected' in page
    tick()
    assert subjects(smtp) == ["prod: first summary, 1 warning (test)", "prod: first summary, 1 warning"]


def test_a_copy_by_api_says_why_it_cannot_go(admin):
    api = ApiClient(admin)
    job = api.post("me/digest/")
    run_jobs("alert-test")

    assert "EMAIL_URL" in api.get(job["Location"]).json()["error"]
    api.patch("me/", {"email": ""})
    assert api.post("me/digest/").status_code == 400


def test_copies_are_capped(admin):
    api = ApiClient(admin)
    statuses = [api.post("me/digest/").status_code for _ in range(TESTS_AN_HOUR + 1)]
    assert statuses == [202] * TESTS_AN_HOUR + [400]
