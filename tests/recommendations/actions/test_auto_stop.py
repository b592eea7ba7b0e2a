import re
from datetime import timedelta

import pytest
from django.utils import timezone

from monitoring.jobs.queue import enqueue
from monitoring.models import User
from recommendations.actions import auto_stop
from recommendations.actions.rules import Rules, set_rules
from recommendations.actions.steps import Refusal
from recommendations.models import Action, StopNotice
from tests import builders as b
from tests.api_client import ApiClient
from tests.recommendations.actions.idle import make_idle
from tests.stored import member, run_jobs, stored_cluster


@pytest.fixture
def cluster(admin, smtp):
    notes = {"labels": {"component": "singleuser-server"}, "annotations": {"hub.jupyter.org/username": "ada"}}
    made = stored_cluster(b.node("a"), b.pod("notebook", node="a", **notes))
    member("ada")
    set_rules(made, Rules(enabled=True, auto_stop_namespaces=("def*",)), admin)
    make_idle(made)
    return made


def tend():
    enqueue("tend-actions")
    assert [job.error for job in run_jobs("tend-actions")] == [""]


def is_stopped_when_the_notice_ends():
    StopNotice.objects.update(stop_at=timezone.now())
    tend()
    return Action.objects.filter(kind="stop-runtime").exists()


def test_the_owner_is_warned_once_and_has_the_whole_notice(cluster, smtp):
    tend()
    tend()
    assert [message["To"] for message in smtp.messages] == ["ada@example.test"]
    assert not Action.objects.exists()
    assert is_stopped_when_the_notice_ends()


@pytest.mark.parametrize("rules", [Rules(enabled=True), Rules(auto_stop_namespaces=("*",))])
def test_it_takes_both_the_switch_and_the_namespace(cluster, smtp, admin, rules):
    set_rules(cluster, rules, admin)
    tend()
    assert (smtp.messages, is_stopped_when_the_notice_ends()) == ([], False)


@pytest.mark.parametrize(
    "doubt",
    [
        {"state": "unknown"},
        {"gpu_activity": "unknown"},
        {"gpu_activity": "busy"},
        {"cpu_used_m": None},
        {"seen_at": b.BORN.replace(year=2020)},
    ],
)
def test_nothing_is_stopped_on_unknown_activity(cluster, doubt):
    tend()
    cluster.runtimes.update(**doubt)
    assert not is_stopped_when_the_notice_ends()


def test_nothing_is_stopped_while_its_hub_can_not_be_read(cluster):
    tend()
    cluster.sources.create(kind="jupyterhub", error="It answered 503.")
    assert not is_stopped_when_the_notice_ends()


def test_activity_after_the_warning_makes_it_void(cluster, smtp):
    tend()
    StopNotice.objects.update(warned_at=timezone.now() - timedelta(days=3))
    assert (is_stopped_when_the_notice_ends(), len(smtp.messages)) == (False, 2)


def test_a_stop_whose_worker_died_is_not_finished_once_the_owner_is_back(cluster):
    tend()
    assert is_stopped_when_the_notice_ends()
    Action.objects.get().steps.create(position=1, plan={}, state="begun")
    cluster.runtimes.update(state="active")
    run_jobs("run-action")
    assert "no longer known to be idle" in Action.objects.get().outcome


def test_a_snoozed_finding_keeps_it_running(cluster, admin):
    tend()
    cluster.findings.get(check_name="idle-runtime").snooze(timezone.now() + timedelta(days=1), "demo", admin)
    assert not is_stopped_when_the_notice_ends()


@pytest.mark.parametrize("fault", ["mailbox full", "no address", "no mail server"])
def test_nothing_is_stopped_if_the_warning_could_not_be_delivered(
    cluster, smtp, settings, admin_client, fault
):
    if fault == "mailbox full":
        smtp.refused.add("ada@example.test")
    elif fault == "no address":
        User.objects.update(email="")
    else:
        settings.MAIL_ENABLED = False
    tend()
    assert not is_stopped_when_the_notice_ends()
    assert "could not be warned" in admin_client.get("/clusters/prod/actions/settings/").text


def test_the_link_keeps_it_running_on_a_post_even_once_the_stop_is_queued(cluster, smtp, client):
    tend()
    link = re.search(r"/keep-running/\S+", smtp.messages[0].get_body(["plain"]).get_content())[0]
    assert client.get(link).status_code == 200
    assert client.post(link.replace(":", "x:")).status_code == 410
    assert is_stopped_when_the_notice_ends()
    assert "keeps running" in client.post(link).text
    with pytest.raises(Refusal, match="keep it running"):
        auto_stop.require_due(cluster, cluster.runtimes.get().ref)
    tend()
    assert len(smtp.messages) == 1


def test_the_api_lists_a_warning_and_keeps_the_runtime_running(cluster, admin):
    tend()
    api = ApiClient(admin)
    [notice] = api.results("clusters/prod/stop-notices/")
    assert (notice["name"], notice["owner"], bool(notice["stop_at"])) == ("notebook", "ada", True)
    assert api.post(f"runtimes/{notice['runtime']}/keep-running/").json()["kept_until"]
    assert not is_stopped_when_the_notice_ends()
