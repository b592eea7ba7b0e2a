"""A good input for each of our parsers, and the call that reads it."""

import gzip
import io
import json
import tarfile
import zipfile
import zlib
from pathlib import Path

import msgspec
import numpy as np
import yaml
from rest_framework.exceptions import ParseError

from guardrails.operations.declared import apply
from monitoring import cells, registry
from monitoring.api.encoding import JsonParser
from monitoring.checks.base import Observation
from monitoring.checks.running import run_check
from monitoring.errors import InputError
from monitoring.kube import codec
from monitoring.kube.documents import read_document, text_of
from monitoring.kube.quantities import parse_quantity
from monitoring.kube.selectors import parse_selector
from monitoring.sources.connection import from_uploaded_kubeconfig
from monitoring.sources.dumps import read_dumps, read_manifests
from monitoring.usage.fold import fold
from monitoring.usage.rollup import Rollup
from recommendations.planners.partitions.scheme import read_scheme
from recommendations.planners.placement.plan import read_plan
from recommendations.planners.rightsize.traces import advise_from_file
from recommendations.planners.stagger import cron
from recommendations.prices.reading import read_catalog
from recommendations.scheduler.policies import read_choices
from tests import builders as b

OBJECTS = b.flatten(
    b.node("a", gpu=1, zone="z", taints=["k=v:NoSchedule"]),
    b.namespace("default"),
    b.deployment("web", on=["a", None], cpu_limit="8", claims=["data"], affinity=b.apart({"app": "web"})),
    b.job("load-1a2b3", on=["a"], started=b.BORN, completed=b.NOW),
    b.cronjob("nightly", time_zone="UTC"),
    b.pod("two", node="a", containers=[b.container(name, cpu="1", memory="1Gi") for name in "xy"]),
    b.node_metrics("a"),
    b.pod_metrics("two"),
    b.budget("web"),
    b.hpa("web"),
    b.quota("all", {"cpu": "9"}, used={"cpu": "2"}),
    b.limit_range("sizes", max={"cpu": "4"}, maxLimitRequestRatio={"cpu": "4"}),
    b.priority_class("high", 9),
    b.bound_claim("data", zone="z"),
)
PODS = b.as_list(b.node("a"), b.pod("one", node="a"))
LOG = "\n==== START logs for container c ====\nhello\n==== END logs for container c ====\n"
KUBECONFIG = """
current-context: c
contexts: [{name: c, context: {cluster: k, user: u}}]
clusters: [{name: k, cluster: {server: "https://api.example.test", certificate-authority-data: ""}}]
users: [{name: u, user: {token: abc, client-key-data: ""}}]
"""
PLAN = """
pools:
  - &pool {name: fast, size: 2, cpu: 4, memory: 16Gi, labels: [a=b], taints: ["a=b:NoSchedule"]}
  - {<<: *pool, name: slow, dedicated: yes, labels: {a: c}, taints: [{key: a, effect: NoExecute}]}
rules: [{namespaces: [prod], selector: "app in (a,b)", pool: fast, mode: preferred}]
"""
PARTITIONS = """
partitions: [{name: batch, pools: [batch], priority: 5, shares: {etl: 70%}, workloads: [{kinds: [Job]}]}]
attributes: [{labels: {disk: nvme}, selector: a=b}]
"""
DECLARED = """
clusters:
  prod:
    checks: {limit-ratio: {cpu_ratio: 20, exempt_namespaces: [sandbox-*]}}
    tenants: {risk: {namespaces: [risk-*], contact: risk@example.test}, lab: {selector: team=lab}}
alert_rules:
  Critical: {cluster: prod, severity: critical, users: [admin]}
"""
USAGE = "timestamp,namespace,workload,container,cpu_m,memory_bytes\n" + "".join(
    f"2027-01-{day:02}T09:00:00Z,shop,web,main,1.5,4000\n" for day in range(1, 5)
)
PRICES = 'instance_type;vcpu;memory_mib;usd_per_hour;gpu\nm5.large;2;8192;0,1;1\n"m5.x";4;16384;0,2;\n'
SKYPILOT = (
    "InstanceType,AcceleratorName,AcceleratorCount,vCPUs,MemoryGiB,Price\n"
    "a2-highgpu-2g,,,24,170,1.5\n,A100,2,,,6\n"
)


def saved(data):
    Path("input").write_bytes(data)
    return Path("input")


def zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def tarred(name, content):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        member = tarfile.TarInfo(name)
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return packed.getvalue().rstrip(b"\0") + bytes(1536)


def read_dump(data):
    return read_dumps([str(saved(data))]).snapshot


def store_and_scan(data):
    snapshot = codec.unpack(codec.pack(read_dump(data)))
    for check in registry.checks().values():
        if check.cadence != "plan":
            run_check(check, Observation(snapshot, snapshot.at, {}), check.settings())


def read_body(data):
    try:
        return JsonParser().parse(io.BytesIO(data))
    except ParseError as error:
        raise InputError(error) from None


def read_cell(parse):
    def read(data):
        try:
            return parse(text_of(data), "")
        except ValueError as error:
            if not str(error).startswith(("is not", "could have", "does not")):
                raise  # in Python's words, not ours
            raise InputError(error) from None

    return read


def read_declared(data):
    return apply(read_document(data, "input"), "input")


_PACKED = codec.pack(b.snapshot(PODS))
_ROLLUP = fold(np.zeros(2, int), np.array([0, 4000]), np.ones(2), np.ones(2), interval=60)[0][0]
_DAY = zlib.decompress(_ROLLUP.pack())
_PODS = json.dumps(PODS).encode()

# Mutated as documents, by value, and then as bytes.
DOCUMENTS = {
    "dump": (json.dumps(OBJECTS), store_and_scan),
    "manifests": (yaml.safe_dump(b.deployment("web")[0]), lambda data: read_manifests(text_of(data))),
    "kubeconfig": (KUBECONFIG, from_uploaded_kubeconfig),
    "plan": (PLAN, lambda data: read_plan(data, "input")),
    "partitions": (PARTITIONS, lambda data: read_scheme(data, "input")),
    "policies": ("a: binpack\nb: {weights: {taints: 2}}", lambda data: read_choices(data, "input")),
    "apply": (DECLARED, read_declared),
    "body": ('{"a": [1, {"b": "c\\n"}]}', read_body),
}
# Mutated only as bytes. What is compressed is mutated inside too, or the checksum would stop nearly all.
TEXTS = {
    "quantity": (b"1.5e3", lambda data: parse_quantity("cpu", text_of(data))),
    "selector": (b"a.b/c=d,e notin (f,g),!h,i>1", lambda data: parse_selector(text_of(data))),
    "cron": (b"TZ=Asia/Tokyo 1-30/5 2,3 * jan-mar mon", lambda data: cron.parse(text_of(data), "UTC")),
    "date": (b"31.01.2027 2:30:00 PM", read_cell(cells.time)),
    "number": (b"-1'234.5e2", read_cell(cells.number)),
    "usage": (USAGE.encode(), lambda data: advise_from_file(saved(data), "balanced", {})),
    "prices": (PRICES.encode(), lambda data: msgspec.msgpack.encode(read_catalog(data, "input"))),
    "skypilot": (SKYPILOT.encode(), lambda data: read_catalog(data, "input")),
    "prices.gz": (gzip.compress(PRICES.encode(), mtime=0), lambda data: read_catalog(data, "input")),
    "stream": (_PODS + LOG.encode() + _PODS, read_dump),
    "zip": (zipped({"a/pods.json": _PODS, "b.txt": "b"}), read_dump),
    "tar": (tarred("é/pods.json", _PODS), read_dump),
    "dump.gz": (gzip.compress(_PODS, mtime=0), read_dump),
    "snapshot": (zlib.decompress(_PACKED[4:]), lambda data: codec.unpack(_PACKED[:4] + zlib.compress(data))),
    "rollup": (_ROLLUP.pack(), Rollup.unpack),
    "rollup header": (_DAY[:12], lambda data: Rollup.unpack(zlib.compress(data + _DAY[12:]))),
}
