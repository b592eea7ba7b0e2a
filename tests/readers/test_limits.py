"""Input past a stated limit is refused in one line, by commands that have 256 MiB to work in."""

import gzip
import json
import struct
import sys
import tarfile
import zlib
from functools import cache

import pytest

from monitoring.kube.resources import GIB, MIB
from tests import builders as b
from tests.readers.samples import zipped
from tests.services.product import CHECKOUT, Product

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces RLIMIT_AS.")

POD = '{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}, "spec": %s}'
POD_YAML = "apiVersion: v1\nkind: Pod\n"
USAGE = "timestamp,namespace,workload,container,cpu_m,memory_bytes\n"
PRICES = "instance_type,vcpu,memory_mib,usd_per_hour\n"
ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
LONG_ALIASES = f"a: &a {'x' * 500_000}\nb: [{'*a,' * 50_000}]\n"
DEEP = "a: " + "[" * 500_000
EXPANDS, NESTED = "expands to more than 500 times", "nested more than 100 levels"
COMMANDS = {
    "dump": ["scan"],
    "kubeconfig": ["scan", "--kubeconfig"],
    "settings": ["scan", "good.json", "--settings"],
    "plan": ["scan", "good.json", "--plan"],
    "partitions": ["scan", "good.json", "--partitions"],
    "policies": ["simulate", "good.json", "--policies"],
    "prices": ["rightscale", "good.json", "--catalog"],
    "usage": ["rightsize", "--usage"],
    "backup": ["restore", "--lost-key"],
}


def gzipped(start, filling, mebibytes=4096):
    """Gzip files can be joined, so one mebibyte is all that is compressed."""
    return gzip.compress(start) + gzip.compress(filling * (MIB // len(filling))) * mebibytes


def tar_header(size, kind=tarfile.REGTYPE):
    member = tarfile.TarInfo("pods.json")
    member.size, member.type = size, kind
    return member.tobuf(tarfile.GNU_FORMAT)


@cache
def deflated_spaces():
    packer = zlib.compressobj(wbits=-15)
    return (packer.compress(b" " * MIB) + packer.flush(zlib.Z_FULL_FLUSH)) * 1024 + packer.flush()


def zip_of_spaces(name, declared=GIB, entries=1):
    """One member that unpacks to a gibibyte, whatever it declares, listed `entries` times."""
    body = deflated_spaces()
    fields = struct.pack("<5H3I2H", 20, 0, 8, 0, 0, 0, len(body), declared, len(name), 0)
    member = b"PK\x03\x04" + fields + name + body
    listing = (b"PK\x01\x02\x14\x00" + fields + bytes(14) + name) * entries
    return member + listing + b"PK\x05\x06" + struct.pack("<4H2IH", 0, 0, 1, 1, len(listing), len(member), 0)


def usage_rows(count, *times):
    return USAGE + "".join(f"{at},shop,w{n},main,1,1\n" for n in range(count) for at in times)


# By reader and fault: the file, or the size of one with nothing in it, and the cause that is named.
CASES = {
    "dump-size": (lambda: 3 * GIB, "larger than the limit of 2 GiB"),
    "dump-memory": (lambda: GIB, "not enough memory"),
    "dump-gzip": (lambda: gzipped(b"{", b" "), EXPANDS),
    "dump-tar.gz": (lambda: gzipped(tar_header(GIB), b" "), EXPANDS),
    "dump-tar-member": (lambda: tar_header(3 * GIB) + bytes(1024), "pods.json is larger than the limit"),
    "dump-tar-names": (lambda: tar_header(0, tarfile.GNUTYPE_LONGNAME) * 2000, "damaged"),
    "dump-zip": (lambda: zip_of_spaces(b"a.json"), EXPANDS),
    "dump-zip-understated": (lambda: zip_of_spaces(b"a.json", declared=100), "damaged"),
    "dump-zip-overlapping": (lambda: zip_of_spaces(b"a.json", 60 * MIB, entries=100), EXPANDS),
    "dump-zip-entries": (lambda: zip_of_spaces(b"a", 0, entries=600_000), "limit of 200,000 files"),
    "dump-zip-in-zip": (lambda: zipped({"in.zip": zip_of_spaces(b"a.json")}), "archives within are not read"),
    "dump-gzip-in-gzip": (lambda: gzip.compress(gzipped(b"{", b" ")), "an archive inside another"),
    "dump-json-nesting": (lambda: POD % ("[" * 500_000), NESTED),
    "dump-yaml-nesting": (lambda: POD_YAML + DEEP, NESTED),
    "dump-aliases": (lambda: POD_YAML + ALIASES, "aliases expand"),
    "dump-long-aliases": (lambda: POD_YAML + LONG_ALIASES, "aliases expand"),
    "dump-digits": (lambda: f"{POD % ('9' * MIB)}\n{{}}", "thousands of digits"),
    "dump-exponent": (lambda: POD % '{"overhead": {"cpu": "1e999999999"}}', "not a quantity"),
    "dump-long-name": (lambda: json.dumps(b.pod("x" * MIB)), "length <= 253"),
    **{f"{r}-size": (lambda: 3 * GIB, "limit of 4 MiB") for r in ("kubeconfig", "settings", "policies")},
    **{f"{r}-size": (lambda: 3 * GIB, "limit of 1 MiB") for r in ("plan", "partitions")},
    **{f"{r}-nesting": (lambda: DEEP, NESTED) for r in ("kubeconfig", "plan", "settings")},
    **{f"{r}-aliases": (lambda: LONG_ALIASES, "aliases expand") for r in ("kubeconfig", "plan", "settings")},
    "plan-selector": (lambda: f"pools: [{{name: a}}]\nrules: [{{pool: a, selector: {'a' * 5000}}}]", "4,096"),
    "prices-size": (lambda: 3 * GIB, "limit of 64 MiB"),
    "prices-lines": (lambda: gzipped(PRICES.encode(), b"\n"), "500,000 lines"),
    "prices-exponent": (lambda: PRICES + "a,1,1,1e999999999\n", "not a plain number"),
    "usage-gzip": (lambda: gzipped(USAGE.encode(), b"\n"), EXPANDS),
    "usage-line": (lambda: gzipped(USAGE.encode(), b"9"), "a line is longer than 65,536"),
    "usage-containers": (lambda: usage_rows(100_001, 1_800_000_000), "limit of 100,000 containers"),
    "usage-days": (lambda: usage_rows(100, "1997-01-01", "2027-01-01"), "from 1997-01-01 to 2027-01-01"),
    "backup-zip": (lambda: zip_of_spaces(b"manifest.json"), EXPANDS),
    "backup-nesting": (lambda: zipped({"manifest.json": '{"a":' + "[" * 500_000}), "not a whole backup"),
}


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("oversized")
    (folder / "good.json").write_text(json.dumps(b.node("a")))
    for name, (make, _) in CASES.items():
        with (folder / name).open("wb") as file:
            if isinstance(content := make(), int):
                file.truncate(content)
            else:
                file.write(content.encode() if isinstance(content, str) else content)
    with Product(folder) as product:
        product.command = [sys.executable, "-m", "tests.readers.capped"]
        product.env["PYTHONPATH"] = str(CHECKOUT)
        commands = [[*COMMANDS[name.partition("-")[0]], name] for name in CASES]
        done = product.run(256, stdin=json.dumps(commands))
    for name in CASES:
        (folder / name).unlink()
    return dict(zip(CASES, json.loads(done.stdout), strict=True))


@pytest.mark.parametrize("name", CASES)
def test_input_past_a_limit_is_refused_in_one_line(name, outcomes):
    status, errors = outcomes[name]
    *_, line = errors.splitlines()
    assert (status, name in line, len(line) < 1000) == (2, True, True), errors[:2000]
    assert CASES[name][1] in line


@pytest.mark.parametrize("parts", [40, 100_000])
def test_an_owner_name_of_many_generated_parts_is_read(parts):
    owner = b.manifest("batch/v1", "Job", "load" + "-b22bb" * parts + "-x", "default")
    assert [workload.ref.kind for workload in b.snapshot(b.pod("p", owner=owner)).workloads] == ["Job"]
