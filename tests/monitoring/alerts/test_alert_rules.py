from datetime import timedelta
from urllib.parse import urlsplit

import pytest
from django.core.exceptions import ValidationError
from django.test import Client
from django.utils import timezone

from monitoring.alerts import channels, rules
from monitoring.checks import base
from monitoring.collecting.findings import reconcile
from monitoring.collecting.polling import poll
from monitoring.errors import SourceError
from monitoring.models import AlertRule, Cluster, Finding, Grant, User
from monitoring.sources import live
from tests.api_client import ApiClient
from tests.monitoring.alerts.world import cluster_with, part, subjects, tick
from tests.stored import member, run_jobs, tenant


def judge(cluster, severity):
    """A poll in which one finding has this severity, or is gone."""
    subject = base.Subject("shop", "Pod", "web")
    found = [base.Finding(subject, base.Severity[severity.upper()], "Hangs.", "Look.")] if severity else []
    Cluster.objects.update(polled_at=timezone.now())
    reconcile(cluster, "probe", base.Verdict(found), timezone.now())


@pytest.mark.parametrize(
    ("least", "hourly", "told"),
    [
        ("warning", "warning warning critical critical - - - -", "warning critical resolved"),
        ("warning", "warning - warning - warning - warning", "warning"),
        ("warning", "critical warning critical warning critical", "critical"),
        ("warning", "warning - - - warning", "warning resolved warning"),
        ("warning", "info info - - -", ""),
        ("critical", "warning critical warning warning warning critical", "critical critical"),
    ],
)
def test_one_message_per_change_and_none_for_flapping(rule, smtp, wait, least, hourly, told):
    rules.save({"severity": least}, rule)
    cluster = cluster_with()
    tick()
    for severity in hourly.split():
        wait(hours=1)
        judge(cluster, severity.strip("-"))
        tick()
        tick()

    expected = [
        "prod: 1 resolved" if word == "resolved" else f"prod: probe in shop/web ({word})"
        for word in told.split()
    ]
    assert subjects(smtp) == ["prod: first summary, nothing to fix", *expected]


def test_a_first_poll_is_one_summary_and_later_changes_are_grouped_under_the_cap(rule, smtp, wait):
    old = [f"shop/old-{number}" for number in range(30)]
    cluster_with(*old)
    tick()
    for number in range(1, 12):
        wait(minutes=1)
        cluster_with(*old, *(f"shop/new-{each}" for each in range(number)))
        tick()

    assert subjects(smtp) == ["prod: first summary, 30 warnings", "prod: 10 warnings new or worse"]
    assert "29 more of this kind" in part(smtp.messages[0])
    assert "old-" not in part(smtp.messages[1])
    assert "and 1 more" in part(smtp.messages[1])


def test_a_snoozed_finding_is_told_when_the_snooze_ends(rule, admin, smtp, wait):
    cluster_with("shop/web")
    Finding.objects.get(check_name="limit-ratio").snooze(timezone.now() + timedelta(hours=1), "Known", admin)
    tick()
    assert "shop/web" not in part(smtp.messages[0])
    wait(minutes=61)
    tick()
    assert subjects(smtp)[1].endswith("in shop/web (warning)")


@pytest.mark.parametrize(("left", "told"), [(["shop/web"], "in shop/web (warning)"), ([], "1 resolved")])
def test_a_finding_snoozed_after_its_alert_is_heard_of_again(rule, admin, smtp, wait, left, told):
    cluster_with("shop/web")
    tick()
    Finding.objects.get(check_name="limit-ratio").snooze(timezone.now() + timedelta(hours=1), "Known", admin)
    for _ in range(5):
        wait(minutes=40)
        tick()
        cluster_with(*left)
    assert [subject.endswith(told) for subject in subjects(smtp)[1:]] == [True]


def test_rules_choose_by_cluster_and_check(rule, smtp):
    cluster_with("shop/web")
    cluster_with("shop/web", name="other")
    rules.save({"cluster": "other", "checks": ["limit-ratio"]}, rule)
    rules.save({"name": "pods", "checks": ["hanging-pod"], "users": ["admin"]})
    rules.save({"name": "off", "enabled": False, "users": ["admin"]})
    tick()
    assert subjects(smtp) == ["other: first summary, 1 warning"]


def test_a_cluster_that_keeps_failing_is_one_alert_and_one_all_clear(rule, smtp, wait, monkeypatch):
    def refuse(*_, **__):
        raise SourceError("The token has expired.")

    def fail(times):
        for _ in range(times):
            wait(minutes=11)
            with pytest.raises(SourceError):
                poll(Cluster.objects.get())
            tick()

    def succeed(minutes):
        wait(minutes=minutes)
        cluster_with()
        tick()

    monkeypatch.setattr(live, "read_cluster", refuse)
    monkeypatch.setattr(Cluster, "connection", None)
    succeed(0)
    fail(2)
    succeed(11)
    assert len(smtp.messages) == 1
    fail(4)
    succeed(11)
    fail(3)
    succeed(31)

    assert subjects(smtp)[1:] == ["prod: without fresh data", "prod: read again"]
    assert "The token has expired." in part(smtp.messages[1])


def test_stale_data_is_an_alert(rule, smtp, wait):
    cluster_with()
    tick()
    wait(hours=5)
    tick()
    assert "It is not being polled, so its findings are 5 h old." in part(smtp.messages[1])


def test_no_message_tells_a_tenant_of_another(admin, smtp, hook, wait):
    cluster = cluster_with("shop/web", "secret/api", "secret/gone")
    cluster_with("shop/secret", name="secret-cluster")
    member("reader", cluster, of=tenant(cluster, "shop"))
    tenant(cluster, "secret")
    User.objects.update(wants_digest=True)
    User.objects.filter(pk=admin.pk).update(wants_digest=False)
    channels.save({"name": "chat", "kind": "webhook", "url": hook.url})
    rules.save({"name": "all", "users": ["reader"]})
    rules.save({"name": "secret", "cluster": "prod", "tenant": "secret", "users": ["reader"]})
    rules.save({"name": "shop", "cluster": "prod", "tenant": "shop", "channels": ["chat"]})
    tick()
    cluster_with("shop/web", "shop/new", "secret/api", "secret/new")
    Cluster.objects.update(error="secret.example.test refused")
    wait(days=1)
    tick()

    texts = [mail["Subject"] + part(mail) + part(mail, "html") for mail in smtp.messages]
    texts += [str(body) for _, body in hook.posts]
    assert sum("shop/new" in text and "last poll failed" in text for text in texts) == 3
    assert [text for text in texts if "secret" in text or "resolved" in text.lower()] == []


def test_a_reader_who_loses_a_tenant_hears_no_more_of_it(rule, smtp, wait):
    cluster = cluster_with("secret/api")
    reader = member("reader", cluster, of=tenant(cluster, "secret"))
    rules.save({"users": ["reader"], "checks": ["limit-ratio"]}, rule)
    tick()
    Grant.objects.filter(user=reader).update(tenant=tenant(cluster, "shop"))
    cluster_with()
    wait(hours=2)
    tick()
    assert subjects(smtp) == ["prod: first summary, 1 warning"]


def test_unsubscribing_takes_a_post_and_outlasts_saving_the_rule(rule, admin, smtp, wait):
    cluster_with("shop/web")
    tick()
    [mail], visitor = smtp.messages, Client(enforce_csrf_checks=True)
    link = urlsplit(mail["List-Unsubscribe"].strip("<> ")).path
    assert link in part(mail)
    assert link in part(mail, "html")

    assert visitor.get(link).status_code == 200
    assert visitor.post(link.replace(f"-{rule.pk}:", "-0:")).status_code == 404
    assert not rule.subscriptions.get().muted
    visitor.post(link, {"List-Unsubscribe": "One-Click"})
    rules.save({"users": ["admin"]}, rule)
    wait(hours=1)
    cluster_with("shop/web", "shop/new")
    tick()
    assert len(smtp.messages) == 1

    api = ApiClient(admin)
    api.put(f"me/subscriptions/{api.results('me/subscriptions/')[0]['id']}/", {"muted": False})
    tick()
    assert "shop/new" in subjects(smtp)[1]


def test_the_digest_has_its_own_unsubscribe_link(admin, smtp, client):
    cluster_with("shop/web")
    tick()
    client.post(smtp.messages[0]["List-Unsubscribe"].strip("<> "))
    assert User.objects.get().wants_digest is False


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"name": "urgent"}, "already exists"),
        ({"name": ""}, "blank"),
        ({"name": "a\nb"}, "Use letters"),
        ({"cluster": "typo"}, "no cluster named typo"),
        ({"tenant": "shop"}, "Name a cluster"),
        ({"checks": ["typo"]}, "no check named typo"),
        ({"users": ["typo"]}, "no user named typo"),
        ({"channels": ["typo"]}, "no channel named typo"),
        ({"severity": "high"}, "severity"),
        ({"minutes_between": 0}, "greater than"),
        ({"colour": "red"}, "colour"),
    ],
)
def test_a_bad_rule_is_refused_with_the_cause(rule, fields, cause):
    with pytest.raises(ValidationError, match=cause):
        rules.save({"name": "new"} | fields)
    assert AlertRule.objects.count() == 1


def test_a_cluster_admin_cannot_reach_past_their_cluster(rule):
    Cluster.objects.create(name="other")
    api = ApiClient(member("boss", Cluster.objects.create(name="prod"), role="admin"))
    own = api.post("alert-rules/", {"name": "own", "cluster": "prod"}).json()

    assert [
        api.patch(f"alert-rules/{own['id']}/", {"cluster": to}).status_code for to in (None, "other")
    ] == [400] * 2
    assert api.results("alert-rules/") == [own]


def test_the_page_saves_previews_and_tests_a_rule_without_telling_its_users(admin_client, admin, smtp):
    member("reader", cluster_with("shop/web"))
    member("outsider")
    entered = {"form": "rule", "name": "Shop", "scope": "prod/", "severity": "warning", "schedule": "weekly"}
    entered |= {
        "minutes_between": 10,
        "users": "Reader, outsider",
        "checks": ["limit-ratio"],
        "enabled": "on",
    }
    assert (
        b"no user named typo" in admin_client.post("/alerts/rules/add/", entered | {"users": "typo"}).content
    )
    url = admin_client.post("/alerts/rules/add/", entered)["Location"]
    admin_client.post(url, {"form": "test"})
    run_jobs("alert-test")

    page = admin_client.get(url).content.decode()
    assert "shop/web" in page
    assert "outsider may see nothing" in page
    assert [mail["To"] for mail in smtp.messages] == [admin.email]


def test_a_rule_that_moves_to_a_cluster_leaves_its_log_behind(rule, smtp):
    cluster_with("shop/web", name="secret")
    tick()
    boss = member("boss", cluster_with(), role="admin")
    rules.save({"cluster": "prod"}, rule)
    assert (len(smtp.messages), ApiClient(boss).results("deliveries/")) == (1, [])


def test_the_page_and_the_api_say_whom_a_rule_does_not_reach(rule, admin, admin_client):
    cluster_with()
    member("outsider")
    rules.save({"users": ["admin", "outsider"]}, rule)
    reason = "outsider may see nothing that this rule covers."
    assert ApiClient(admin).get(f"alert-rules/{rule.pk}/").json()["unreached"] == [reason]
    assert reason in admin_client.get(f"/alerts/rules/{rule.pk}/").text
