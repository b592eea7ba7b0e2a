"""Whatever is done to a good input, its parser gives a result or an InputError."""

import json
import random
import re

import pytest
import yaml

from monitoring.collecting.importing import import_dump
from monitoring.errors import InputError
from monitoring.models import Cluster, User
from tests import builders as b
from tests.readers.samples import DOCUMENTS, TEXTS, saved, store_and_scan

ROUNDS = 150
VALUES = [
    *(None, True, 0, -1, 0.5, 2**31 - 1, 2**63, 10**400, 1e308, float("nan"), float("inf")),
    *("", " ", "0", "x", "é\n", "\0", "\ud800", "²", "x" * 300, "*", "[", "50%", "7Ei", "9e18", "1n"),
    *(
        "0001-01-01T00:00:00+14:00",
        "9999-12-31T23:59:59-14:00",
        [],
        [None],
        [[]],
        ["x"],
        {},
        {"x": {}},
        {"": 1},
    ),
]
PIECES = [
    *(bytes([byte]) for byte in b"\0\xff\n\r\t \"',;:-.*&!#{}[]()/\\09eE"),
    *(b"9" * 30, b"9" * 5000, b"1e999", b"1e-320", b"nan", b"\\ud800", b"\xff" * 8, "²٣\u2028".encode()),
]


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def with_other_values(text, rng):
    document = json.loads(json.dumps(yaml.load(text, yaml.CSafeLoader)) if text[0] not in "[{" else text)
    for parent, key in rng.sample(list(places(document)), rng.randint(1, 2)):
        value = rng.choice(VALUES)
        if isinstance(parent, dict) and rng.random() < 0.2:
            parent[value if isinstance(value, str) else "other"] = parent.pop(key, None)
        else:
            parent[key] = value
    return json.dumps(document).encode()


def with_other_bytes(data, rng):
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(data) + 1)
        piece = rng.choice([b"", rng.randbytes(1), rng.choice(PIECES), rng.choice(PIECES), data[start:][:40]])
        word = len(re.match(rb"[\w.]*", data[start:])[0])
        data = data[:start] + piece + data[start + rng.choice([0, len(piece), len(piece), word]) :]
    return data


def mutations(name, rng):
    while True:
        if name in DOCUMENTS:
            yield with_other_values(DOCUMENTS[name][0], rng)
            yield with_other_bytes(DOCUMENTS[name][0].encode(), rng)
        else:
            yield with_other_bytes(TEXTS[name][0], rng)


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def named(name):
    return pytest.param(name, marks=[pytest.mark.django_db] if name == "apply" else [])


@pytest.mark.parametrize("name", list(map(named, DOCUMENTS | TEXTS)))
def test_a_mutated_input_is_read_or_refused(name):
    if name == "apply":
        User.objects.create_superuser("admin", "admin@example.test")
        Cluster.objects.create(name="prod")
    sample, read = (DOCUMENTS | TEXTS)[name]
    read(sample.encode() if isinstance(sample, str) else sample)
    refused = 0
    for _, data in zip(range(ROUNDS), mutations(name, random.Random(0)), strict=False):
        try:
            read(data)
        except InputError:
            refused += 1
    assert refused


@pytest.mark.parametrize(
    ("pod", "cause"),
    [
        (b.pod("p", containers=[{"name": "c", "resources": {"limits": {"cpu": 10**30}}}]), "Pod default/p"),
        (b.pod("p", terminationGracePeriodSeconds=10**30), "terminationGracePeriodSeconds"),
        (b.pod("p") | {"status": {"startTime": "0001-01-01T00:00:00+14:00"}}, "can't be stored"),
    ],
)
def test_what_64_bits_do_not_hold_is_refused(pod, cause):
    with pytest.raises(InputError, match=cause):
        store_and_scan(json.dumps(pod).encode())


@pytest.mark.parametrize("text", [rb'{"a": "\ud800"}', rb'a: "\0"'])
def test_settings_hold_only_text_that_can_be_stored(text):
    with pytest.raises(InputError, match="NUL character, or text that is not valid Unicode"):
        DOCUMENTS["policies"][1](text)


def test_the_largest_sizes_that_the_api_server_takes_do_not_stop_a_poll(db):
    huge = dict.fromkeys(("cpu", "memory", "cpu_limit", "memory_limit"), "7Ei")
    usage = [b.pod_metrics(name, cpu="7Ei", memory="7Ei") for name in "xyz"]
    dump = b.as_list(b.node("a"), [b.pod(name, node="a", **huge) for name in "xyz"], usage)
    assert import_dump("huge", [str(saved(json.dumps(dump).encode()))]).polls.get().pods == 3
