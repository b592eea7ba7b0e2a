from datetime import UTC, datetime, timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from monitoring.alerts.daily import COPIES_AN_HOUR, latest_turn
from monitoring.alerts.digest import compose
from monitoring.alerts.recipients import subscribers
from monitoring.jobs.queue import enqueue
from monitoring.models import Cluster, DigestMark, Finding, User
from tests import builders
from tests.api_client import ApiClient
from tests.services.processes import free_port
from tests.stored import member, run_jobs, stored_cluster, tenant

CALM = {"cpu": "1", "cpu_limit": "1", "memory": "256Mi", "memory_limit": "256Mi"}
RISKY = CALM | {"cpu": "100m", "cpu_limit": "2"}


def cluster_with(*risky, name="prod", **fields):
    """One warning for each `namespace/workload`."""
    workloads = [
        builders.deployment(workload, namespace=namespace, on=["a"], **RISKY)
        for namespace, workload in (path.split("/") for path in risky)
    ]
    return stored_cluster(builders.node("a", cpu="64"), *workloads, name=name, **fields)


def run_digest():
    enqueue("digest")
    return run_jobs("digest")[0]


def next_day():
    DigestMark.objects.update(at=F("at") - timedelta(days=1))


def part(mail, subtype):
    return mail.get_body([subtype]).get_content()


def test_the_mail_says_what_to_do_and_comes_once_a_day(admin, smtp, settings):
    settings.PUBLIC_URL = "https://guardrails.example.test"
    cluster_with("shop/web")
    finding = Finding.objects.get(check_name="limit-ratio")
    run_digest()
    run_digest()

    [mail] = smtp.messages
    assert (mail["To"], mail["Subject"]) == (admin.email, "[Guardrails] prod: 1 warning, 1 new or worse")
    text = part(mail, "plain")
    assert finding.message in text
    assert f"Do this: {finding.next_step}" in text
    link = f"https://guardrails.example.test/clusters/prod/findings/{finding.pk}/"
    assert link in text
    assert f'href="{link}"' in part(mail, "html")


def test_the_next_digest_tells_only_what_changed_since(admin, smtp):
    cluster_with("shop/web", "shop/old")
    run_digest()
    # This poll began before that digest went out, and was stored after it.
    cluster_with("shop/web", "shop/fresh", at=Cluster.objects.get().polled_at + timedelta(microseconds=1))
    next_day()
    run_digest()

    assert smtp.messages[1]["Subject"].endswith("2 warnings, 1 new or worse")
    assert "shop/fresh" in part(smtp.messages[1], "plain")
    assert "1 resolved" in part(smtp.messages[1], "plain")


def test_nothing_is_marked_sent_while_the_mail_server_is_down(admin, smtp, settings):
    cluster_with("shop/web")
    settings.EMAIL_PORT = free_port()

    assert "Could not send mail" in run_digest().error
    settings.EMAIL_PORT = smtp.port
    assert run_digest().result == {"sent": 1}
    assert "1 new or worse" in smtp.messages[0]["Subject"]


def test_one_refused_address_holds_up_nobody_else_and_is_tried_again(admin, smtp):
    colleague = member("colleague", cluster_with("shop/web"), role="admin")
    smtp.refused = {admin.email}

    assert admin.email in run_digest().error
    smtp.refused = set()
    run_digest()
    assert [mail["To"] for mail in smtp.messages] == [colleague.email, admin.email]


def test_it_is_on_by_default_only_for_admins(admin):
    cluster = cluster_with()
    for role in ("viewer", "admin"):
        member(f"cluster-{role}", cluster, role=role)
    member("tenant-admin", cluster, role="admin", of=tenant(cluster, "shop"))
    assert {user.username for user in subscribers()} == {"admin", "cluster-admin"}

    ApiClient(admin).patch("me/", {"wants_digest": False})
    ApiClient(User.objects.get(username="cluster-viewer")).patch("me/", {"wants_digest": True})
    User.objects.filter(username="cluster-admin").update(is_active=False)
    assert {user.username for user in subscribers()} == {"cluster-viewer"}


def test_a_tenant_reads_nothing_of_another(db):
    cluster = cluster_with("shop/web", "secret/api", "secret/gone")
    cluster_with("shop/web", "secret/api")
    message = compose(member("viewer", cluster, of=tenant(cluster, "shop"))).as_message()

    assert message.subject.endswith("1 warning, 1 new or worse")
    assert "shop/web" in message.text
    assert [word for word in ("secret", "resolved") if word in message.text + message.html] == []


def test_there_is_no_mail_with_nothing_to_tell(admin, smtp):
    cluster_with("shop/web")
    for finding in Finding.objects.all():
        finding.snooze(timezone.now() + timedelta(days=2), "Known", admin)

    assert run_digest().result == {"sent": 0}
    assert smtp.messages == []


def test_a_cluster_that_cannot_be_polled_is_not_reported_as_calm(admin):
    cluster_with(at=timezone.now() - timedelta(hours=5))
    Cluster.objects.update(error="The token has expired.")
    message = compose(admin).as_message()

    assert "1 cluster without fresh data" in message.subject
    assert "Its last poll failed, so these findings are 5 h old." in message.text


def test_dumps_are_told_once_and_the_demo_gives_way_to_real_clusters(admin, smtp):
    cluster_with("shop/web", name="demo", origin="demo")
    assert "made-up demo data" in compose(admin).as_message().text

    cluster_with("shop/web", name="dump", origin="import")
    run_digest()
    next_day()
    run_digest()
    assert [mail["Subject"] for mail in smtp.messages] == ["[Guardrails] dump: 1 warning, 1 new or worse"]


def test_names_stay_text(admin):
    cluster_with("shop/web")
    Finding.objects.update(name="<b>web</b>", next_step="Set a < b & c")
    message = compose(admin).as_message()

    assert "<b>" not in message.html
    assert "Set a < b & c" in message.text


@pytest.mark.parametrize(("hour", "day"), [(6, 1), (7, 2), (23, 2)])
def test_a_day_turns_at_the_digest_hour(hour, day):
    assert latest_turn(datetime(2027, 3, 2, hour, 0, tzinfo=UTC)) == datetime(2027, 3, day, 7, tzinfo=UTC)


def test_the_page_previews_and_sends_a_copy_without_using_up_the_daily_one(admin_client, smtp):
    cluster_with("shop/web")
    admin_client.post("/digest/", {"email": "new@example.test", "wants_digest": "on", "send": ""})
    run_jobs("digest-copy")
    page = admin_client.get("/digest/").content.decode()

    assert "shop/web" in page
    assert "A copy went to new@example.test" in page
    run_digest()
    assert [mail["To"] for mail in smtp.messages] == ["new@example.test"] * 2


def test_a_copy_by_api_says_why_it_cannot_go(admin):
    api = ApiClient(admin)
    job = api.post("me/digest/")
    run_jobs("digest-copy")

    assert "EMAIL_URL" in api.get(job["Location"]).json()["error"]
    api.patch("me/", {"email": ""})
    assert api.post("me/digest/").status_code == 400


def test_copies_are_capped(admin):
    api = ApiClient(admin)
    statuses = [api.post("me/digest/").status_code for _ in range(COPIES_AN_HOUR + 1)]
    assert statuses == [202] * COPIES_AN_HOUR + [400]
