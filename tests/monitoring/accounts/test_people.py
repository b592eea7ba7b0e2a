import re

import pytest

from monitoring.accounts.owners import users_of
from monitoring.models import Cluster, Grant, Token, User
from tests.api_client import ApiClient
from tests.stored import member, tenant

PASSWORD = "a long enough password"


@pytest.fixture
def prod(db):
    cluster = Cluster.objects.create(name="prod")
    tenant(cluster, "shop")
    return cluster


def test_an_admin_adds_a_user_with_a_role_and_a_token(admin_client, prod):
    entered = {"username": "analyst", "password": PASSWORD, "owner_names": "a.n; A N,", "is_active": "on"}
    url = admin_client.post("/users/add/", entered)["Location"]
    for role in ("admin", "editor"):
        admin_client.post(url, {"form": "role", "scope": "prod/shop", "role": role})
    page = admin_client.post(url, {"form": "token", "name": "ci", "days": 1}).content.decode()

    user = User.objects.get(username="analyst")
    assert (user.check_password(PASSWORD), user.owner_names) == (True, ["a.n", "A N"])
    assert [str(grant) for grant in user.grants.all()] == ["analyst as editor of shop"]
    token = Token.valid(re.search(r"cg_[\w-]{40,}", page)[0])
    assert (token.user, token.can_write) == (user, False)
    assert "editor of prod/shop" in admin_client.get("/users/").content.decode()

    admin_client.post(url, {"form": "user", "username": "renamed", "is_active": "on"})
    assert User.objects.get(username="renamed").check_password(PASSWORD)
    admin_client.post(f"/account/tokens/{token.pk}/revoke/")
    assert not user.tokens.exists()


def test_the_last_site_admin_stays(admin, admin_client):
    api, path = ApiClient(admin), f"users/{admin.pk}/"
    User.objects.create_superuser("gone", is_active=False)
    answers = [
        api.patch(path, {"site_admin": False}),
        api.patch(path, {"is_active": False}),
        api.delete(path),
    ]
    answers += [
        admin_client.post(f"/{path}", {"form": form, "username": "admin"}, follow=True)
        for form in ("user", "remove")
    ]

    assert all(b"last site admin" in answer.content for answer in answers)
    assert api.post("users/", {"username": "second", "site_admin": True}).status_code == 201
    assert api.delete(path).status_code == 204


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("username", "ADMIN"),
        ("username", "a b"),
        ("password", "short"),
        ("owner_names", ["Taken"]),
        ("time_zone", "Mars/Olympus"),
    ],
)
def test_a_bad_field_is_named(admin, field, value):
    User.objects.update(owner_names=["taken"])
    answer = ApiClient(admin).post("users/", {"username": "new", field: value})
    assert list(answer.json()["fields"]) == [field]


def test_switching_a_user_off_ends_their_session_and_tokens(admin, client):
    user = member("leaver")
    own = ApiClient(user)
    client.force_login(user)
    ApiClient(admin).patch(f"users/{user.pk}/", {"is_active": False})
    assert (own.get("me/").status_code, client.get("/").status_code) == (401, 302)


def test_a_cluster_admin_gives_roles_only_in_that_cluster(prod):
    elsewhere = member("elsewhere", Cluster.objects.create(name="other"))
    api = ApiClient(member("boss", prod, role="admin"))
    asked = {"user": "Elsewhere", "role": "viewer"}

    assert api.post("grants/", asked | {"cluster": "other"}).status_code == 400
    assert api.delete(f"grants/{Grant.objects.get(user=elsewhere).pk}/").status_code == 404
    assert api.post("grants/", asked | {"cluster": "prod", "tenant": "typo"}).status_code == 400
    assert api.post("grants/", asked | {"cluster": "prod", "tenant": "shop"}).status_code == 201
    listed = [(grant["user"], grant["cluster"], grant["tenant"]) for grant in api.results("grants/")]
    assert listed == [("boss", "prod", None), ("elsewhere", "prod", "shop")]


def test_runtime_owners_map_to_users_by_what_an_admin_set(db):
    first, second = member("first"), member("second")
    User.objects.filter(pk=second.pk).update(owner_names=["Hub-Name", "third"])
    member("third")

    found = users_of(["FIRST", "hub-name", "third", first.email, ""])
    assert found == {"FIRST": first, "hub-name": second, "third": second}
    assert ApiClient(first).patch("me/", {"owner_names": ["third"]}).status_code == 400
