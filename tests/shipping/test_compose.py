import json
import re
import stat
from typing import get_args

import pytest

from monitoring.registry import Queue
from tests.services.compose import compose_config, compose_services, make_env
from tests.services.product import CHECKOUT


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    return compose_services(make_env(tmp_path_factory.mktemp("compose")))


def test_every_service_is_checked_and_waits_for_the_migration(services):
    lasting = {name: service for name, service in services.items() if name != "migrate"}

    assert services["migrate"]["restart"] == "no"
    assert [name for name, service in lasting.items() if "healthcheck" not in service] == []
    for name in lasting.keys() - {"postgres", "redis"}:
        assert lasting[name]["depends_on"]["migrate"]["condition"] == "service_completed_successfully"


def test_only_the_web_server_is_published_and_only_on_loopback(services):
    ports = [
        (name, port["host_ip"]) for name, service in services.items() for port in service.get("ports", [])
    ]
    assert ports == [("web", "127.0.0.1")]


def test_every_queue_has_a_worker(services):
    words = [word for service in services.values() for word in service.get("command") or []]
    served = [word.removeprefix("--queues=").split(",") for word in words if word.startswith("--queues=")]
    assert sorted(queue for queues in served for queue in queues) == sorted(get_args(Queue))


def test_the_image_runs_the_same_web_server_and_not_as_root(services):
    instructions = dict(re.findall(r"^(USER|CMD) (.*)$", (CHECKOUT / "Dockerfile").read_text(), re.MULTILINE))

    assert int(instructions["USER"]) > 0
    assert json.loads(instructions["CMD"]) == services["web"]["command"]


def test_optional_settings_in_the_env_file_reach_every_process(tmp_path):
    given = {"EMAIL_URL": "smtp://mail.example.test", "GUARDRAILS_PUBLIC_URL": "https://example.test"}
    with make_env(tmp_path).open("a") as file:
        file.writelines(f"{name}={value}\n" for name, value in given.items())
    ours = [service for service in compose_services(tmp_path / ".env").values() if "build" in service]

    assert [given.items() <= service["environment"].items() for service in ours] == [True] * 5


def test_compose_refuses_to_start_without_keys(tmp_path):
    (tmp_path / ".env").touch()
    done = compose_config(tmp_path / ".env")

    assert done.returncode != 0
    assert "run make env" in done.stderr


def test_make_env_keeps_the_keys_private_and_never_replaces_them(tmp_path):
    first = make_env(tmp_path).read_text()

    assert stat.S_IMODE((tmp_path / ".env").stat().st_mode) == 0o600
    assert len(set(re.findall(r"=([0-9a-f]{64})$", first, re.MULTILINE))) == 4
    assert make_env(tmp_path).read_text() == first
