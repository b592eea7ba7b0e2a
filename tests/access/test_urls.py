"""Tries every URL as every kind of user."""

import importlib
from pathlib import Path
from types import SimpleNamespace

import pytest
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from monitoring.models import Token, User
from tests import builders
from tests.access import CLUSTER, HIDDEN, OWN_NAMESPACE, TENANT_USERS
from tests.stored import member, stored_cluster, tenant

MODULES = [
    importlib.import_module(f"tests.access.{p.stem}") for p in sorted(Path(__file__).parent.glob("rows_*.py"))
]
ROWS = [row for module in MODULES for row in module.ROWS]


def routes(patterns=None, namespace="", parameters=frozenset()):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        own = parameters | set(pattern.pattern.regex.groupindex)
        if isinstance(pattern, URLResolver):
            inner = f"{namespace}{pattern.namespace}:" if pattern.namespace else namespace
            yield from routes(pattern.url_patterns, inner, own)
        else:
            yield f"{namespace}{pattern.name or pattern.pattern}", own


def manifests():
    risky = {"cpu": "100m", "memory": "256Mi", "cpu_limit": "8", "memory_limit": "4Gi"}
    return [
        builders.node("node-1"),
        builders.node("node-2"),
        builders.deployment("web", namespace=OWN_NAMESPACE, on=["node-1", "node-2"], **risky),
        builders.deployment(f"{HIDDEN}-api", namespace=f"{HIDDEN}-team", on=["node-1", "node-1"], **risky),
    ]


@pytest.fixture(scope="module")
def world(django_db_setup, django_db_blocker):
    with django_db_blocker.unblock(), transaction.atomic():
        cluster = stored_cluster(*manifests(), name=CLUSTER)
        own, other = tenant(cluster, OWN_NAMESPACE), tenant(cluster, f"{HIDDEN}-team")
        users = {"site admin": User.objects.create_superuser("admin"), "outsider": member("outsider")}
        for role in ("viewer", "editor", "admin"):
            users[f"cluster {role}"] = member(f"cluster-{role}", cluster, role=role)
            users[f"tenant {role}"] = member(f"tenant-{role}", cluster, role=role, of=own)
        built = SimpleNamespace(cluster=cluster, tenant=own, other_tenant=other, users=users)
        for module in MODULES:
            if hasattr(module, "prepare"):
                module.prepare(built)
        yield built
        transaction.set_rollback(True)


def try_url(row, world, user):
    kwargs, data = (given(world) if callable(given) else given for given in (row.kwargs, row.data))
    if "cluster" in dict(routes())[row.name]:
        kwargs = {"cluster": CLUSTER} | kwargs
    client, options = Client(), {}
    if row.name.startswith("api:") and row.method != "get":
        options["content_type"] = "application/json"
    if user and row.name.startswith("api:"):
        options["headers"] = {"Authorization": f"Bearer {Token.issue(user, can_write=True)}"}
    elif user:
        client.force_login(user)
    response = getattr(client, row.method)(reverse(row.name, kwargs=kwargs), data, **options)
    return response, b"".join(response).decode(errors="replace"), str((kwargs, data))


def test_every_url_is_in_the_table():
    assert {name for name, _ in routes()} == {row.name for row in ROWS}


@pytest.mark.django_db
@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row.method}-{row.name}")
def test_url_admits_only_its_audience(row, world):
    for role, user in (world.users | {"anonymous": None}).items():
        with transaction.atomic():
            response, body, asked = try_url(row, world, user)
            transaction.set_rollback(True)
        status, sent_to_login = response.status_code, response.get("Location", "").startswith("/login/?next=")
        if role in row.allowed:
            assert status == row.status if row.status else status < 400, (role, status, body[:300])
            assert not sent_to_login, role
        else:
            assert status in (401, 403, 404) or (user is None and sent_to_login), (role, status)
        if role in TENANT_USERS | {"outsider", "anonymous"} and HIDDEN not in asked:
            assert HIDDEN not in body, role
        if role in ("outsider", "anonymous") and CLUSTER not in asked:
            assert CLUSTER not in body, role
