import json

import pytest
from django.core.management import CommandError, call_command

from tests.builders import as_list, deployment, flatten, node, node_metrics, pod


@pytest.fixture
def dump(tmp_path):
    objects = as_list(
        [node("a"), node("b"), node_metrics("a", cpu="3800m")],
        deployment("web", on="aa", cpu_limit="4", memory_limit="256Mi"),
        pod("done", node="a", phase="Succeeded"),
    )
    (tmp_path / "dump.json").write_text(json.dumps(objects))
    return str(tmp_path / "dump.json")


@pytest.fixture
def scan(dump, capsys):
    def run(*arguments):
        call_command("scan", dump, *arguments)
        return capsys.readouterr().out

    return run


def test_json(scan):
    result = json.loads(scan("--format", "json"))
    keys = ("name", "pods", "cpu_allocatable_m", "cpu_requested_m", "cpu_used_m", "memory_requested_bytes")
    assert [[row[key] for key in keys] for row in result["nodes"]] == [
        ["a", 2, 4000, 200, 3800, 256 * 2**20],
        ["b", 0, 4000, 0, None, 0],
    ]
    keys = ("check", "severity", "kind", "namespace", "name")
    assert [[row[key] for key in keys] for row in result["findings"]] == [
        ["limit-ratio", "warning", "Deployment", "default", "web"],
        ["node-overload", "warning", "Node", "", "a"],
    ]


def test_the_table_leads_with_the_answer(scan):
    text = scan()
    assert text.startswith("2 findings (2 warning) in 2 nodes")
    assert "limit-ratio  Deployment default/web" in text


def test_fail_on(scan):
    scan("--fail-on", "critical")
    with pytest.raises(SystemExit, match="1"):
        scan("--fail-on", "warning")


def test_a_settings_file_as_saved_on_windows(product, dump, tmp_path):
    text = "limit-ratio:\r\n  cpu_ratio: 50\r\nnode-overload: {enabled: false}\r\n"
    (tmp_path / "s.yaml").write_text(text, encoding="utf-8-sig")
    assert "No findings" in product.run("scan", dump, "--settings", str(tmp_path / "s.yaml")).stdout


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("limit-ration: {}", "there is no check limit-ration"),
        ("limit-ratio: {cpu: 3}", "unknown field `cpu`"),
        ("limit-ratio: {cpu_ratio: 0}", "cpu_ratio"),
        ("node-overload: {overload_percent: 70}", "clear_percent must not be above"),
        ("hanging-pod: {exempt_labels: ['a in b']}", "exempt_labels"),
        ("idle-runtime: {other_selectors: [' ']}", "blank selector"),
        ("- a", "expected check names"),
    ],
)
def test_bad_settings_name_the_file_and_the_cause(scan, tmp_path, text, cause):
    (tmp_path / "s.yaml").write_text(text)
    with pytest.raises(CommandError, match=f"s.yaml: .*{cause}") as raised:
        scan("--settings", str(tmp_path / "s.yaml"))
    assert raised.value.returncode == 2


def test_a_live_cluster(control_plane, capsys):
    control_plane.load(flatten(node("a"), deployment("web", on="aa", cpu_limit="4", memory_limit="256Mi")))
    call_command("scan", "--kubeconfig", str(control_plane.kubeconfig), "--format", "json")
    result = json.loads(capsys.readouterr().out)
    assert [(row["name"], row["cpu_requested_m"]) for row in result["nodes"]] == [("a", 200)]
    assert [(row["check"], row["name"]) for row in result["findings"]] == [("limit-ratio", "web")]


def test_a_dump_of_one_namespace_is_doubted(dump, capsys):
    call_command("scan", dump)
    assert "All pods are in default. If the dump was taken without" in capsys.readouterr().err


def test_nodes_without_pods_are_not_taken_for_empty(tmp_path, capsys):
    (tmp_path / "nodes.json").write_text(json.dumps(as_list(node("a"), node("b"))))
    call_command("scan", str(tmp_path), "--format", "json")
    out, err = capsys.readouterr()
    result = json.loads(out)
    assert ([row["all_pods_known"] for row in result["nodes"]], result["findings"]) == ([False, False], [])
    totals = ("pods", "cpu_requested_m", "memory_requested_bytes")
    assert {row[total] for row in result["nodes"] for total in totals} == {None}
    assert "No pods are in the dump" in err
