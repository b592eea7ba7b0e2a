import subprocess

import pytest
import yaml

from tests import builders
from tests.services.processes import find_program
from tests.services.product import CHECKOUT

VALUES = "image=example.test/guardrails:1,publicUrl=https://guardrails.example.test:8443,ingress.enabled=true"


@pytest.fixture(scope="module")
def rendered():
    helm = find_program("helm", "micromamba install kubernetes-helm")
    command = [helm, "template", "guardrails", CHECKOUT / "deploy/chart", "--set", VALUES]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def templates(rendered):
    return [o["spec"]["template"] for o in yaml.safe_load_all(rendered) if o and "template" in o["spec"]]


def test_the_restricted_profile_admits_every_pod(rendered, control_plane):
    labels = {"pod-security.kubernetes.io/enforce": "restricted"}
    control_plane.create(builders.namespace("restricted", labels=labels))
    pods = [
        {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": f"pod-{index}"}, "spec": template["spec"]}
        for index, template in enumerate(templates(rendered))
    ]
    manifests = f"{rendered}\n---\n{yaml.safe_dump_all(pods)}"
    created = control_plane.kubectl(
        "create", "--dry-run=server", "--namespace=restricted", "-f", "-", stdin=manifests
    )
    assert created.count("pod/pod-") == 5
    assert "ingress.networking.k8s.io/guardrails-web" in created
    assert "runAsUser" not in rendered  # OpenShift assigns one, and refuses any other


def test_without_a_certificate_the_ingress_asks_for_the_default_one(rendered):
    [ingress] = [o for o in yaml.safe_load_all(rendered) if o and o["kind"] == "Ingress"]
    assert ingress["spec"]["tls"] == [{}]


def test_it_runs_the_commands_that_compose_does(rendered):
    services = yaml.safe_load((CHECKOUT / "docker-compose.yml").read_text())["services"]
    local_options = ("--hostname", "--schedule")
    for template in templates(rendered):
        [container] = template["spec"]["containers"]
        ours, theirs = container["command"], services[container["name"]]["command"].split()
        assert [w for w in ours if not w.startswith(local_options)] == [
            w for w in theirs if not w.startswith(local_options)
        ]
