"""Tries every URL as every kind of user."""

from functools import cache

import pytest
from django.db import connection, transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from monitoring.models import Token
from tests.access import CLUSTER, HIDDEN, TENANT_USERS
from tests.access.crowd import multiply
from tests.access.world import ROWS, build_world


def routes(patterns=None, namespace="", parameters=frozenset()):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        own = parameters | set(pattern.pattern.regex.groupindex)
        if isinstance(pattern, URLResolver):
            inner = f"{namespace}{pattern.namespace}:" if pattern.namespace else namespace
            yield from routes(pattern.url_patterns, inner, own)
        else:
            yield f"{namespace}{pattern.name or pattern.pattern}", own


@cache
def takes_a_cluster():
    return {name for name, parameters in routes() if "cluster" in parameters}


@pytest.fixture(scope="module")
def visitor():
    """One for all, since each new client loads the middleware, which lists every static file."""
    return Client()


@pytest.fixture(scope="module")
def world(django_db_setup, django_db_blocker):
    with django_db_blocker.unblock(), transaction.atomic():
        yield build_world()
        transaction.set_rollback(True)


def address(row, world):
    kwargs, data = (given(world) if callable(given) else given for given in (row.kwargs, row.data))
    if row.name in takes_a_cluster():
        kwargs = {"cluster": CLUSTER} | kwargs
    return kwargs, data


def try_url(client, row, world, user):
    kwargs, data = address(row, world)
    client.cookies.clear()
    options = {}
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
def test_url_admits_only_its_audience(row, world, visitor):
    for role, user in (world.users | {"anonymous": None}).items():
        with transaction.atomic():
            response, body, asked = try_url(visitor, row, world, user)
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


def readings(world):
    """Everything that can be read, by the user who sees most and by one who sees little."""
    for role in ("site admin", "tenant viewer"):
        pages, api = Client(), Client(headers={"Authorization": f"Bearer {Token.issue(world.users[role])}"})
        pages.force_login(world.users[role])
        for row in ROWS:
            if row.method == "get" and role in row.allowed and not row.status and row.name != "api:schema":
                kwargs, data = address(row, world)
                url = reverse(row.name, kwargs=kwargs, query=data)
                yield (role, url), api if row.name.startswith("api:") else pages


def count_queries(client, url):
    queries = []
    with connection.execute_wrapper(lambda execute, *query: queries.append(query) or execute(*query)):
        response = client.get(url)
        b"".join(response)
    assert response.status_code < 400, url
    return len(queries)


@pytest.mark.django_db
def test_query_counts_do_not_grow_with_rows(world):
    clients = dict(readings(world))
    few = {key: count_queries(client, key[1]) for key, client in clients.items()}
    multiply()
    many = {key: count_queries(client, key[1]) for key, client in clients.items()}
    assert {key: (few[key], many[key]) for key in few if many[key] > few[key]} == {}
