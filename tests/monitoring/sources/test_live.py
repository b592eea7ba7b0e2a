"""Against a real API server."""

import base64
import json
import os
import re
import subprocess
from datetime import timedelta
from pathlib import Path

import pytest
import yaml
from msgspec.structs import replace

from monitoring.errors import SourceError
from monitoring.kube.snapshot import Snapshot
from monitoring.sources import credentials, listing
from monitoring.sources.access import Permission, check_access, is_allowed
from monitoring.sources.connection import (
    from_kubeconfig_file,
    from_token,
    from_uploaded_kubeconfig,
    in_cluster,
)
from monitoring.sources.dumps import read_dumps
from monitoring.sources.live import read_cluster, read_new_pods, read_nodes, read_usage
from monitoring.sources.transport import Transport
from tests import builders as b
from tests.services.processes import find_program, free_port

ROOT = Path(__file__).parents[3]
MINUTE = timedelta(minutes=1)
READER = next(
    d for d in yaml.safe_load_all((ROOT / "deploy/rbac.yaml").read_text()) if d["kind"] == "ClusterRole"
)

NIGHTLY = b.cronjob("nightly", namespace="blue")
ALONE = b.manifest("apps/v1", "ReplicaSet", "alone", "green", spec=b.deployment("alone", cpu="2")[0]["spec"])
DRIVER = b.pod("driver", namespace="red", node="a", labels={"spark-role": "driver", "spark-app-name": "etl"})
OBJECTS = b.flatten(
    [b.node("a", zone="z", taints=["gpu=true"], gpu=1), b.node("b", pool="other")],
    b.deployment(
        "web", namespace="red", on=["a", "b", None], affinity=b.apart({"app": "web"}), cpu_limit="2"
    ),
    b.statefulset("db", namespace="blue", on=["a"], claims=["data"]),
    b.daemonset("agent", namespace="green", on=["a", "b"], tolerations=[b.toleration("gpu")]),
    [NIGHTLY, b.job("nightly-1", namespace="blue", on=["b"], owner=NIGHTLY), ALONE],
    [DRIVER, b.pod("executor", namespace="red", node="b", owner=DRIVER, gpu=1)],
    [b.budget("web", namespace="red"), b.hpa("web", namespace="red"), b.priority_class("high", 1000)],
    [b.quota("q", {"cpu": "50"}, namespace="red"), b.limit_range("l", namespace="red", max={"cpu": "4"})],
    b.bound_claim("data", namespace="blue", zone="z"),
)


@pytest.fixture(scope="module")
def plane(module_control_plane):
    module_control_plane.load(OBJECTS)
    module_control_plane.serve_metrics(
        [b.node_metrics("a", cpu="900m"), b.pod_metrics("web-0", namespace="red")]
    )
    return module_control_plane


def connect(plane, token=None):
    return from_token(plane.server, token or plane.token, plane.ca)


def test_a_poll_reads_what_was_created(plane, monkeypatch):
    monkeypatch.setattr(listing, "PAGE_SIZE", 2)
    live, expected = read_cluster(connect(plane), timeout=MINUTE), b.snapshot(OBJECTS)
    assert (live.gaps, live.only_namespaces, live.version[:3]) == ({}, None, "v1.")
    assert live.requested_by_node == expected.requested_by_node
    assert [(p.name, p.workload, p.claims) for p in live.pods] == [
        (p.name, p.workload, p.claims) for p in expected.pods
    ]
    templates = [{w.ref: w.template and w.template.spec for w in s.workloads} for s in (live, expected)]
    assert templates[0] == templates[1]
    for part in ("pools", "budgets", "hpas", "quotas", "volumes", "claims"):
        assert getattr(live, part) == getattr(expected, part)
    assert live.limit_ranges[0].max == {"cpu": 4000}
    assert expected.priority_classes[0].value in [priority.value for priority in live.priority_classes]
    assert live.usage.nodes["a"].cpu_n == 900_000_000


@pytest.mark.parametrize("output", ["json", "yaml"])
def test_kubectl_output_reads_as_the_poll_does(plane, output, tmp_path):
    kinds = "nodes,pods,deployments,replicasets,statefulsets,daemonsets,jobs,cronjobs,pdb"
    (tmp_path / "dump").write_text(plane.kubectl("get", kinds, "-A", "-o", output))
    dump, live = read_dumps([str(tmp_path / "dump")]).snapshot, read_cluster(connect(plane), timeout=MINUTE)
    assert (dump.nodes, dump.pods, dump.workloads, dump.budgets) == (
        live.nodes,
        live.pods,
        live.workloads,
        live.budgets,
    )


def follow_recipe(manual, plane, folder):
    recipe = re.search(r"```sh\n(.*?)```", (ROOT / "docs" / manual).read_text(), re.DOTALL)[1]
    path = f"{Path(find_program('kubectl', '')).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {"PATH": path, "HOME": str(folder), "KUBECONFIG": str(plane.kubeconfig)}
    subprocess.run(["sh", "-ec", recipe], cwd=folder, env=environment, check=True, timeout=120)


def test_the_documented_dump_holds_the_pods_and_their_usage(plane, tmp_path):
    follow_recipe("dumps.md", plane, tmp_path)
    dump, live = read_dumps([str(tmp_path / "dump")]).snapshot, read_cluster(connect(plane), timeout=MINUTE)
    assert (dump.pods, dump.usage.nodes, dump.usage.pods) == (live.pods, live.usage.nodes, live.usage.pods)
    assert dump.usage.pods


def test_the_documented_recipe_reads_everything_and_nothing_more(plane, tmp_path):
    (tmp_path / "deploy").symlink_to(ROOT / "deploy")
    plane.start_controllers("serviceaccount-token")
    follow_recipe("connecting.md", plane, tmp_path)
    plane.stop_controllers()
    plane.wait_until_allowed("system:serviceaccount:cluster-guardrails:guardrails", "list", "pods")

    connection = from_token(
        *((tmp_path / name).read_text() for name in ("server.txt", "token.txt", "ca.crt"))
    )
    report = check_access(connection)
    assert (report.usable, report.missing, report.metrics_api) == (True, (), True)
    assert read_cluster(connection, timeout=MINUTE).gaps == {}
    with Transport(connection, MINUTE) as transport:
        for asked in [("get", "secrets"), ("list", "configmaps"), ("delete", "pods")]:
            assert not is_allowed(transport, Permission(*asked))
        assert transport.request("GET", "/api/v1/nodes/none/proxy/pods").status == 403


def test_forbidden_budgets_are_unknown_and_named(plane):
    token = plane.token_with(
        "no-budgets", [rule for rule in READER["rules"] if rule["apiGroups"] != ["policy"]]
    )
    cluster, report = read_cluster(connect(plane, token), timeout=MINUTE), check_access(connect(plane, token))
    assert {kind: gap.cause for kind, gap in cluster.gaps.items()} == {"PodDisruptionBudget": "forbidden"}
    assert len(cluster.pods) == 9
    assert (report.usable, list(map(str, report.missing))) == (True, ["list poddisruptionbudgets.policy"])


def test_a_token_limited_to_two_namespaces_reads_those(plane):
    connection = connect(plane, plane.token_with("two", READER["rules"], namespaces=["red", "blue"]))
    with pytest.raises(SourceError, match="name the namespaces"):
        read_cluster(connection, timeout=MINUTE)
    assert not check_access(connection).usable

    limited = connection.limited_to(["red", "blue"])
    cluster = read_cluster(limited, timeout=MINUTE)
    assert {pod.namespace for pod in cluster.pods} == set(cluster.only_namespaces) == {"red", "blue"}
    assert (cluster.knows_node_load, cluster.gaps["Node"].cause) == (False, "forbidden")
    assert cluster.knows("Namespace", "PodDisruptionBudget", "PodMetrics")
    assert list(read_usage(limited, timeout=MINUTE).pods) == [("red", "web-0")]
    assert check_access(limited).usable
    with pytest.raises(SourceError, match=r"403.*green"):
        read_cluster(connection.limited_to(["red", "green"]), timeout=MINUTE)


def test_a_limited_token_that_may_list_namespaces_finds_its_own(plane):
    token = plane.token_with("finder", READER["rules"], namespaces=["blue"])
    plane.kubectl("create", "clusterrole", "names", "--verb=list", "--resource=namespaces")
    plane.kubectl(
        "create", "clusterrolebinding", "names", "--clusterrole=names", "--serviceaccount=default:finder"
    )
    plane.wait_until_allowed("system:serviceaccount:default:finder", "list", "namespaces")
    assert read_cluster(connect(plane, token), timeout=MINUTE).only_namespaces == ("blue",)


@pytest.mark.parametrize("most_by_name", [0, 20])
def test_new_pods_come_with_their_owners(plane, most_by_name, monkeypatch):
    monkeypatch.setattr("monitoring.sources.live._MOST_PODS_BY_NAME", most_by_name)
    whole = read_cluster(connect(plane), timeout=MINUTE)
    names = [("red", "web-1"), ("red", "executor"), ("blue", "nightly-1-0")]
    added = read_new_pods(
        connect(plane), Snapshot(nodes=whole.nodes), [*names, ("red", "gone")], timeout=MINUTE
    )
    assert added.pods == tuple(whole.pod_by_name[name] for name in names)
    assert added.workload_by_ref == {pod.workload: whole.workload_by_ref[pod.workload] for pod in added.pods}
    assert added.nodes == read_nodes(connect(plane), timeout=MINUTE)


def test_every_way_to_connect_works(plane, tmp_path, monkeypatch):
    (tmp_path / "ca.crt").write_text(plane.ca)
    (tmp_path / "token").write_text(plane.token)
    monkeypatch.setattr(credentials, "SERVICE_ACCOUNT_FOLDER", tmp_path)
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", plane.server.rpartition(":")[2])
    config = json.loads(plane.kubeconfig.read_text())
    config["clusters"][0]["cluster"] = {"server": plane.server, "certificate-authority": "ca.crt"}
    (tmp_path / "config").write_text(json.dumps(config))
    connections = [
        in_cluster(),
        from_kubeconfig_file(tmp_path / "config"),
        from_uploaded_kubeconfig(plane.kubeconfig.read_bytes()),
        from_token(plane.server, plane.token, base64.b64encode(plane.ca.encode()).decode()),
        replace(connect(plane), tls_server_name="kubernetes.default.svc"),
    ]
    assert [len(read_nodes(connection, timeout=MINUTE)) for connection in connections] == [2] * 5


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"token": "wrong-secret"}, "refused the credentials"),
        ({"ca": ""}, "certificate is not trusted"),
        ({"tls_server_name": "other.test"}, "certificate is not trusted"),
        ({"certificate": "x", "key": "secret"}, "damaged or mismatched"),
    ],
)
def test_a_failed_connection_test_says_why(plane, change, cause):
    report = check_access(replace(connect(plane), **change))
    assert not report.reachable
    assert cause in report.error
    assert "secret" not in report.error


def test_a_closed_port_is_named():
    assert "connection refused" in check_access(from_token(f"127.0.0.1:{free_port()}", "token")).error
