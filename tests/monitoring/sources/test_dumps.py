import gzip
import io
import json
import shutil
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
import yaml
from django.core.management import CommandError, call_command

from monitoring import archives
from monitoring.errors import InputError
from monitoring.sources.dumps import read_dumps, read_manifests
from monitoring.sources.partial_dumps import doubt_about_pods
from tests import builders as b

NODES = [b.node("a"), b.node("b")]
PODS = [b.pod("one", node="a", cpu="1"), b.pod("two", node="a", cpu="250m")]
LIST_JSON = json.dumps(b.as_list(NODES, PODS), indent=4)
LIST_YAML = yaml.safe_dump(b.as_list(NODES, PODS))
LOG = '\n==== START logs for container c ====\n{"kind": "Pod", [\nend==== END logs for container c ====\n'


def bare(objects):
    return [
        {key: value for key, value in obj.items() if key not in ("kind", "apiVersion")} for obj in objects
    ]


def typed(objects):
    return {"kind": f"{objects[0]['kind']}List", "apiVersion": "v1", "items": bare(objects)}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return str(folder)


def read_file(tmp_path, content):
    return read_dumps([write(tmp_path, {"dump": content}) + "/dump"])


def assert_whole(dump):
    assert {name: held.get("cpu") for name, held in dump.snapshot.requested_by_node.items()} == {
        "a": 1250,
        "b": None,
    }


FILES = {
    "kubectl json": LIST_JSON,
    "kubectl yaml": LIST_YAML,
    "manifests": yaml.safe_dump_all([*NODES, None, *PODS]),
    "json lines": "\n".join(map(json.dumps, NODES + PODS)),
    "json array": json.dumps(NODES + PODS),
    "cluster-info json": json.dumps(typed(NODES), indent=4) + LOG + json.dumps(typed(PODS), indent=4) + LOG,
    "cluster-info yaml": yaml.safe_dump(typed(NODES)) + LOG + "---\n" + yaml.safe_dump(typed(PODS)) + LOG,
    "powershell": LIST_JSON.replace("\n", "\r\n").encode("utf-16"),
    "notepad": LIST_YAML.replace("\n", "\r\n").encode("utf-8-sig"),
    "gzip": gzip.compress(LIST_JSON.encode(), mtime=0),
}
TREES = {
    "cluster-info": {"nodes.json": json.dumps(typed(NODES)), "default/pods.json": json.dumps(typed(PODS))},
    "must-gather": {
        "image/cluster-scoped-resources/core/nodes/a.yaml": yaml.safe_dump(NODES[0]),
        "image/cluster-scoped-resources/core/nodes/b.yaml": yaml.safe_dump(NODES[1]),
        "image/namespaces/default/core/pods.yaml": yaml.safe_dump(typed(PODS)),
        "image/namespaces/default/pods/one/one.yaml": yaml.safe_dump(PODS[0]),
    },
    "old support bundle": {
        "cluster-resources/nodes.json": json.dumps(bare(NODES)),
        "cluster-resources/pods/default.json": json.dumps(bare(PODS)),
    },
}
UNRELATED = {
    "logs.txt": "kind: Pod",
    "version.json": '{"info": {"major": "1"}}',
    "broken.yaml": "a: [",
    "empty.json": "",
    "._nodes.json": b"\x00\x05\x16\x07",
    "cluster-resources/pods-errors.json": '["forbidden"]',
}


@pytest.mark.parametrize("form", FILES)
def test_every_form_of_file_gives_the_same_cluster(form, tmp_path):
    assert_whole(read_file(tmp_path, FILES[form]))


@pytest.mark.parametrize("packing", [None, "gztar", "tar", "zip"])
@pytest.mark.parametrize("tree", TREES)
def test_trees_are_read_and_unrelated_files_counted(tree, packing, tmp_path):
    path = write(tmp_path / "tree", TREES[tree] | UNRELATED)
    dump = read_dumps([shutil.make_archive(tmp_path / "packed", packing, path) if packing else path])
    assert_whole(dump)
    assert (dump.files_read, dump.files_skipped) == (len(TREES[tree]), len(UNRELATED))


def test_standard_input_mixes_with_files(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(json.dumps(typed(PODS)).encode())))
    dump = read_dumps(["-", write(tmp_path, {"nodes.json": json.dumps(typed(NODES))})], at=b.NOW)
    assert_whole(dump)
    assert dump.snapshot.at == b.NOW


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "holds no Kubernetes objects"),
        ("NAME   STATUS\nnode-1 Ready\n", "holds no Kubernetes objects"),
        (LIST_JSON.replace('"Node"', '"node"'), "letter case matters; write v1 and Node"),
        (LIST_JSON.replace('"default"', '"Default "'), "metadata.namespace"),
        (LIST_JSON.replace('"Node"', '"Node."'), "a kind has only letters"),
        (f"```yaml\n{LIST_YAML}```", "remove the ``` lines"),
        (b"\xfd7zXZ\x00", "xz archives are not read"),
        (gzip.compress(FILES["gzip"], mtime=0), "an archive inside another"),
        (LIST_JSON[:-200], "not valid JSON"),
        (LIST_YAML[: LIST_YAML.rindex("kind: List")], "cut short"),
        (LIST_YAML + LIST_YAML, "is a `---` line missing"),
        (LIST_JSON.replace("250m", "lots"), "Pod default/two: 'lots' is not a quantity"),
        (json.dumps(b.pod("p", containers="main")), r"Pod default/p: .*spec.containers"),
        (json.dumps(b.as_list(bare(PODS))), "item 1 of the list has no kind"),
        ('{"apiVersion": "v1", "kind": "Pod", "metadata": {}}', "metadata.name is missing"),
        ('{"kind": "List", "items": ' + "[" * 100_000, "nested more than"),
        (gzip.compress(LIST_JSON.encode(), mtime=0)[:-20], "damaged or cut short"),
        (b"PK\x03\x04 and no more", "damaged or cut short"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_a_bad_file_is_named_with_its_cause(content, cause, tmp_path):
    with pytest.raises(InputError, match=f"dump: .*{cause}"):
        read_file(tmp_path, content)


def test_a_damaged_list_of_pods_in_a_folder_is_not_skipped(tmp_path):
    files = {"nodes.json": json.dumps(typed(NODES)), "pods.json": json.dumps(typed(PODS))[:-30]}
    with pytest.raises(InputError, match=r"pods\.json: not valid JSON"):
        read_dumps([write(tmp_path, files)])


def test_errors_use_the_name_of_an_upload():
    with pytest.raises(InputError, match=r"^site\.zip: No such file"):
        read_dumps(["gone"], names={"gone": "site.zip"})


@pytest.mark.parametrize("damage", [lambda rest: b"", lambda rest: b"?" + rest[1:]], ids=["cut", "header"])
def test_a_tar_that_is_damaged_between_members_is_not_read_in_part(damage, tmp_path):
    tree = write(tmp_path / "tree", TREES["cluster-info"])
    path = shutil.make_archive(tmp_path / "packed", "tar", tree)
    with tarfile.open(path) as archive:
        last = archive.getmembers()[-1].offset
    whole = Path(path).read_bytes()
    with pytest.raises(InputError, match="damaged or cut short"):
        read_file(tmp_path, whole[:last] + damage(whole[last:]))


@pytest.mark.parametrize("packing", [None, "gztar"])
def test_too_many_files_are_refused(packing, tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_FILES", 1)
    path = write(tmp_path / "tree", TREES["cluster-info"])
    with pytest.raises(InputError, match="more than the limit of 1 files"):
        read_dumps([shutil.make_archive(tmp_path / "packed", packing, path) if packing else path])


def test_an_archive_in_an_archive_is_pointed_out(tmp_path):
    tree = write(tmp_path / "tree", {"dump.json.gz": FILES["gzip"]})
    with pytest.raises(InputError, match=r"unpack .*packed\.zip/dump\.json\.gz"):
        read_dumps([shutil.make_archive(tmp_path / "packed", "zip", tree)])


def test_an_archive_is_never_extracted(tmp_path):
    archive = tmp_path / "in" / "dump.zip"
    archive.parent.mkdir()
    with zipfile.ZipFile(archive, "w") as packed:
        packed.writestr("../out.json", LIST_JSON)
    assert_whole(read_dumps([str(archive)]))
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [archive]


def test_pasted_manifests_are_workloads_with_templates():
    text = """
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: "", annotations: null}
spec:
  replicas: 3
  template:
    spec:
      containers:
        - {name: main, resources: {limits: {cpu: 0.5}, requests: }}
---
{apiVersion: v1, kind: Service, metadata: {name: web}}
"""
    (web,) = read_manifests(text).workloads
    assert (web.ref.namespace, web.replicas, web.template.spec.requests) == ("default", 3, {"cpu": 500})
    with pytest.raises(InputError, match="document 1 has no apiVersion"):
        read_manifests(text.replace("apiVersion: apps/v1", ""))


def test_a_must_gather_alone_leaves_node_totals_unknown(tmp_path):
    dns = b.pod("dns", namespace="openshift-dns", node="a")
    gathered = {
        "image/cluster-scoped-resources/core/nodes/a.yaml": yaml.safe_dump(NODES[0]),
        "image/namespaces/openshift-dns/core/pods.yaml": yaml.safe_dump(typed([dns])),
    }
    folder = write(tmp_path, gathered)
    alone = read_dumps([folder]).snapshot
    assert (alone.knows_node_load, alone.only_namespaces) == (False, ("openshift-dns",))
    assert "totals per node are unknown" in doubt_about_pods(alone)

    write(tmp_path, {"pods.json": json.dumps(b.as_list(dns, PODS, b.pod("db", namespace="data")))})
    whole = read_dumps([folder]).snapshot
    assert (whole.knows_node_load, doubt_about_pods(whole)) == (True, "")


def reporting(workload, **status):
    return workload[0] | {"status": status}


def with_image(name):
    node = b.node("c")
    return node | {"status": node["status"] | {"images": [{"names": [name], "sizeBytes": 1}]}}


APPS = [b.pod(f"app-{n}", namespace=f"team-{n % 3}", node="a") for n in range(3)]
PROXY_IMAGE = with_image("registry.k8s.io/kube-proxy:v1.34.3")
READY_ELSEWHERE = reporting(b.deployment("db", namespace="data"), readyReplicas=1)
LEFT_OUT = {
    "ready replicas": [READY_ELSEWHERE],
    "ready daemons": [reporting(b.daemonset("agent", namespace="data"), numberReady=2)],
    "metrics": [b.pod_metrics(name, namespace="data") for name in ("db-0", "db-1")],
    "quota": [b.quota("all", {"pods": "9"}, namespace="data", used={"pods": "2"})],
    "budget": [b.budget("db", namespace="data", healthy=2)],
    "system images": [PROXY_IMAGE],
}
COMPLETE = {
    "empty namespaces": [b.namespace("kube-system"), b.namespace("data")],
    "a manifest": b.deployment("db", namespace="data", replicas=3),
    "no replica is ready": [reporting(b.deployment("db", namespace="data"), replicas=1)],
    "a pod just ended": [b.pod_metrics("job", namespace="data")],
    "pods just started": [READY_ELSEWHERE, *(b.pod(f"p{n}", node="a") for n in range(100))],
    "no system pods ever": [with_image("example.test/shop:1")],
    "system pods": [PROXY_IMAGE, b.pod("proxy", namespace="kube-system", node="c")],
}


@pytest.mark.parametrize("case", [*LEFT_OUT, *COMPLETE])
def test_traces_of_pods_in_other_namespaces_leave_node_totals_unknown(case, tmp_path):
    snapshot = read_file(tmp_path, json.dumps(b.as_list(NODES, APPS, (LEFT_OUT | COMPLETE)[case]))).snapshot
    assert snapshot.only_namespaces == (("team-0", "team-1", "team-2") if case in LEFT_OUT else None)


def test_rightscale_names_a_dump_without_pods(tmp_path):
    with pytest.raises(CommandError, match=r"nodes\.json: No pods are in the dump"):
        call_command("rightscale", write(tmp_path, {"nodes.json": json.dumps(NODES)}) + "/nodes.json")


def test_a_saved_refusal_is_not_an_empty_cluster(tmp_path):
    with pytest.raises(InputError, match="holds no Kubernetes objects"):
        read_file(tmp_path, json.dumps({"kind": "Status", "apiVersion": "v1", "code": 403, "metadata": {}}))
