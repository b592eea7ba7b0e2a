import pytest
from apprise.plugins.slack import NotifySlack
from django.utils import timezone

from monitoring.alerts import channels, outbox, rules, sending
from monitoring.jobs.queue import enqueue
from monitoring.models import Channel, Delivery, Finding, Grant, User
from tests.api_client import ApiClient
from tests.monitoring.alerts.world import cluster_with, part, subjects, tick
from tests.services.processes import free_port
from tests.stored import member, run_jobs, tenant

SLACK = "https://hooks.slack.com/services/T000/B000/notarealtoken"
TEAMS = (
    "https://example.logic.azure.com:443/workflows/abc/triggers/manual/paths/invoke?api-version=1&sig=unreal"
)


def test_nothing_is_lost_with_the_mail_server_down_for_an_hour(rule, admin, smtp, settings, wait):
    cluster_with(poll_minutes=5)
    tick()
    settings.EMAIL_PORT = free_port()
    for minute in range(5, 65, 5):
        wait(minutes=5)
        cluster_with(*(["shop/brief"] if minute == 10 else ["shop/late"] if minute > 50 else []))
        tick()
    first = ApiClient(admin).results("deliveries/", ordering="id")[1]
    assert (first["state"], first["attempts"] > 4) == ("waiting", True)
    assert "Could not send mail" in first["error"]
    assert "guardrails_messages_waiting 3.0" in ApiClient(admin).get("metrics/").text

    settings.EMAIL_PORT = smtp.port
    wait(minutes=10)
    cluster_with("shop/late")
    tick()
    tick()
    endings = ["nothing to fix", "shop/brief (warning)", "1 resolved", "shop/late (warning)"]
    assert [subject.endswith(end) for subject, end in zip(subjects(smtp), endings, strict=True)] == [True] * 4
    assert {(each.state, each.message) for each in Delivery.objects.all()} == {("sent", None)}


def test_one_refused_address_holds_up_nobody_else_and_is_tried_again(admin, smtp, wait):
    colleague = member("colleague", cluster_with("shop/web"), role="admin")
    smtp.refused = {admin.email}
    tick()
    smtp.refused = set()
    wait(minutes=1)
    tick()
    assert [mail["To"] for mail in smtp.messages] == [colleague.email, admin.email]


@pytest.mark.parametrize("widened", [False, True])
def test_a_waiting_message_is_written_anew_if_its_reader_has_lost_a_role(db, smtp, wait, widened):
    cluster = cluster_with("shop/web", "secret/vault")
    shop = tenant(cluster, "shop")
    reader = member("reader", cluster, of=shop if widened else None)
    User.objects.update(wants_digest=True)
    smtp.refused = {reader.email}
    tick()
    Grant.objects.update(tenant=None if widened else shop)
    smtp.refused = set()
    wait(minutes=1)
    tick()
    tick()
    [mail] = smtp.messages
    assert ("web" in part(mail), "vault" in part(mail)) == (True, False)
    assert Delivery.objects.count() == (1 if widened else 2)


def test_someone_whom_the_provider_has_not_vouched_for_lately_is_only_asked_to_sign_in(admin, smtp, wait):
    User.objects.update(oidc_identity="https://id.example.test 1", last_login=timezone.now())
    wait(days=31)
    cluster_with("shop/web")
    tick()
    [mail] = smtp.messages
    assert "/login/" in part(mail)
    assert "prod" not in mail["Subject"] + part(mail) + part(mail, "html")


def test_it_gives_up_after_days_and_says_so(admin, smtp, wait):
    cluster_with("shop/web", origin="import")
    smtp.refused = {admin.email}
    tick()
    wait(days=outbox.GIVE_UP_AFTER.days)
    tick()
    assert [(each.state, "Mailbox full" in each.error) for each in Delivery.objects.all()] == [
        ("failed", True)
    ]


def test_a_crash_while_queueing_loses_nothing_and_stops_nobody_else(admin, smtp, monkeypatch):
    colleague, put = member("colleague", cluster_with("shop/web"), role="admin"), outbox.put
    with monkeypatch.context() as patch:
        patch.setattr(
            sending.outbox, "put", lambda to, message: 1 / 0 if to.user == admin else put(to, message)
        )
        enqueue("alerts")
        assert "ZeroDivisionError" in run_jobs("alerts")[0].error
    tick()
    assert [mail["To"] for mail in smtp.messages] == [colleague.email, admin.email]


@pytest.mark.parametrize("status", [503, 307])
def test_a_webhook_is_retried_and_its_url_is_never_shown(
    rule, admin, admin_client, hook, wait, caplog, status
):
    api, path = ApiClient(admin), "/in/hush-1?key=hush-2&method=GET"
    shown = [api.post("channels/", {"name": "chat", "kind": "webhook", "url": hook.url + path})]
    rules.save({"channels": ["chat"]}, rule)
    cluster_with("shop/web")
    hook.status = status
    tick()
    assert Delivery.objects.get().error == f"The channel chat answered with status {status}."
    channel = Channel.objects.get()
    shown += [
        api.get("channels/"),
        api.get("deliveries/"),
        api.patch(f"channels/{channel.pk}/", {"name": "talk"}),
    ]
    shown += [admin_client.get(page) for page in ("/alerts/", f"/alerts/channels/{channel.pk}/")]
    hook.status = 200
    wait(minutes=1)
    tick()

    assert [posted for posted, _ in hook.posts] == [path, path]
    assert hook.posts[1][1]["title"] == "[Guardrails] prod: first summary, 1 warning"
    assert "Do this: " in hook.posts[1][1]["message"]
    assert b"hush" not in b"".join([*(each.content for each in shown), caplog.text.encode(), channel.sealed])
    assert "urgent" in api.delete(f"channels/{channel.pk}/").json()["detail"]


def test_names_mention_nobody_in_slack(rule, hook, monkeypatch):
    monkeypatch.setattr(NotifySlack, "webhook_url", hook.url)
    channels.save({"name": "chat", "kind": "slack", "url": SLACK})
    rules.save({"channels": ["chat"]}, rule)
    cluster_with("shop/web")
    Finding.objects.update(name="<!channel>")
    tick()

    [(path, body)] = hook.posts
    assert path == "/T000/B000/notarealtoken"
    assert "&lt;!channel&gt;" in str(body)
    assert "<!channel>" not in str(body)


def test_a_test_of_a_channel_says_how_it_went(admin):
    channel = channels.save({"name": "chat", "kind": "webhook", "url": f"http://127.0.0.1:{free_port()}/"})
    ApiClient(admin).post(f"channels/{channel.pk}/test/")
    assert run_jobs("alert-test")[0].error == "The channel chat could not be reached."
    assert Delivery.objects.get().state == "failed"


@pytest.mark.parametrize(
    ("kind", "url", "status"),
    [
        ("slack", SLACK, 201),
        ("teams", TEAMS, 201),
        ("slack", TEAMS, 400),
        ("teams", SLACK, 400),
        ("webhook", "syslog://", 400),
        ("webhook", "https://", 400),
        ("webhook", "https://[", 400),
    ],
)
def test_a_url_must_be_of_its_kind(admin, kind, url, status):
    assert (
        ApiClient(admin).post("channels/", {"name": "chat", "kind": kind, "url": url}).status_code == status
    )
