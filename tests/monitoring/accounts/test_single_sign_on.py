import json
import sys
from datetime import timedelta

import pytest
import urllib3
from django.utils import timezone

from monitoring.accounts import users
from monitoring.accounts.groups import map_group, unmap
from monitoring.accounts.identities import user_for
from monitoring.errors import ExplainedError
from monitoring.models import Cluster, Grant, User
from tests.api_client import ApiClient
from tests.services import oidc_provider
from tests.services.processes import accepts_connections, free_port
from tests.stored import tenant


@pytest.fixture
def prod(db):
    cluster = Cluster.objects.create(name="prod")
    tenant(cluster, "shop")
    map_group(group="shop-team", cluster="prod", tenant="shop", role="editor")
    map_group(group="auditors", cluster="prod", role="viewer")
    map_group(group="platform", role="admin")
    return cluster


def signed_in(*groups, **claims):
    return user_for({"iss": "https://id.example.test", "sub": "1", "groups": list(groups)} | claims)


def roles(user):
    return set(user.grants.values_list("tenant__name", "role", "group"))


def test_roles_follow_the_groups_and_those_given_by_hand_stay(prod):
    user = signed_in("shop-team", "other")
    assert roles(user) == {("shop", "editor", "shop-team")}
    Grant.objects.create(user=user, cluster=prod, role="editor")

    assert roles(signed_in("auditors")) == {(None, "viewer", "auditors"), (None, "editor", "")}
    assert roles(signed_in()) == {(None, "editor", "")}
    assert User.objects.count() == 1


def test_a_site_admin_by_group_lasts_only_as_long_as_the_group(prod):
    assert signed_in("platform").is_superuser
    assert not signed_in().is_superuser

    users.save({"site_admin": True}, signed_in("platform"))
    assert signed_in().is_superuser


def test_a_site_admin_by_group_cannot_remove_the_last_one_by_hand(prod, admin):
    assert ApiClient(signed_in("platform")).delete(f"users/{admin.pk}/").status_code == 400


def test_a_changed_mapping_applies_without_a_sign_in(prod):
    user = signed_in("auditors")
    mapped = map_group(group="auditors", role="admin")
    assert User.objects.get(pk=user.pk).is_superuser

    unmap(mapped)
    assert not User.objects.get(pk=user.pk).is_superuser


def test_neither_name_nor_address_nor_another_issuer_leads_to_an_existing_account(prod, admin):
    claims = {"preferred_username": "Admin", "email": admin.email, "email_verified": True}
    first, second = signed_in("auditors", **claims), signed_in("auditors", iss="https://new.test", **claims)

    assert (first.username, second.username) == ("Admin-2", "Admin-3")
    assert not first.is_superuser


def test_strangers_and_users_who_are_switched_off_are_refused(prod):
    with pytest.raises(ExplainedError, match="Your groups are guests"):
        signed_in("guests")
    assert not User.objects.exists()

    users.save({"is_active": False}, signed_in("auditors"))
    with pytest.raises(ExplainedError, match="switched off"):
        signed_in("auditors")


def test_odd_claims(prod):
    user = signed_in(groups="auditors", preferred_username="A b/c", email="a@b.test", email_verified=False)
    assert (user.username, user.email, user.oidc_groups) == ("A-b-c", "", ["auditors"])


def test_the_provider_cannot_be_bypassed(prod, admin):
    user, api = signed_in("auditors"), ApiClient(admin)
    assert api.patch(f"users/{user.pk}/", {"password": "a long enough password"}).status_code == 400
    assert "auditors" in api.delete(f"grants/{user.grants.get().pk}/").json()["detail"]


def test_tokens_pause_until_the_provider_has_vouched_for_their_user_again(prod, admin, client):
    user = signed_in("auditors")
    api, local = ApiClient(user), ApiClient(admin)
    User.objects.update(last_login=timezone.now() - timedelta(days=31))
    assert "paused" in api.get("clusters/").json()["detail"]
    assert local.get("clusters/").status_code == 200

    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    assert api.get("clusters/").status_code == 200


def test_in_a_browser_against_a_real_provider(product, page, tmp_path):
    # Made before the provider is set, as on a site that turns to single sign-on later.
    token = product.run("token", "create", "admin", "--write").stdout.strip()
    product.run(
        "cluster", "import", "prod", "-", stdin='{"apiVersion":"v1","kind":"Node","metadata":{"name":"a"}}'
    )
    port = free_port()
    without_provider = dict(product.env)
    product.env |= {
        "GUARDRAILS_OIDC_ISSUER": f"http://localhost:{port}/o",
        "GUARDRAILS_OIDC_CLIENT_ID": oidc_provider.CLIENT_ID,
        "GUARDRAILS_OIDC_CLIENT_SECRET": oidc_provider.CLIENT_SECRET,
    }
    site, server = product.up()

    def api(method, path, body=None):
        return urllib3.request(
            method, f"{site}/api/v1/{path}", json=body, headers={"Authorization": f"Bearer {token}"}
        ).json()

    def describe(*groups):
        claims = {"preferred_username": "admin", "email": "admin@example.test", "groups": groups}
        (tmp_path / "people.json").write_text(json.dumps({"person": claims}))

    def sign_in(*groups):
        describe(*groups)
        page.context.clear_cookies()
        page.goto(f"{site}/clusters/prod/nodes/")
        page.get_by_role("button", name="Use single sign-on").click()
        page.wait_for_url(f"http://localhost:{port}/login/**")
        page.fill("[name=username]", "person")
        page.fill("[name=password]", oidc_provider.PASSWORD)
        with page.expect_navigation(url=f"{site}/**") as arrival:
            page.get_by_role("button").click()
        return arrival.value.status

    api("PATCH", "me/", {"email": "admin@example.test"})
    api("POST", "group-roles/", {"group": "auditors", "cluster": "prod", "role": "viewer"})
    page.goto(site)
    page.get_by_role("button", name="Use single sign-on").click()
    assert "could not be reached" in page.get_by_role("alert").inner_text()

    describe()
    callback = f"{site}/login/oidc/callback/"
    provider = product.start(sys.executable, "-P", oidc_provider.__file__, port, tmp_path, callback)
    provider.wait_until(lambda: accepts_connections(port), "the provider listened")

    assert sign_in("guests") == 403
    assert sign_in("auditors") == 200
    assert page.url == f"{site}/clusters/prod/nodes/"
    assert page.get_by_role("button", name="Account: admin-2").count() == 1
    assert page.goto(f"{site}/users/").status == 403
    assert sign_in() == 404
    assert page.goto(f"{callback}?state=stale&code=used").status == 403
    page.errors[:] = [error for error in page.errors if "responded with a status" not in error]

    # With the provider unset again, allauth's leftover tables stand in nobody's way.
    server.stop()
    product.env = without_provider
    removal = "print(User.objects.get(username='admin-2').delete()[0])"
    assert product.run("shell", "-v0", "-c", f"from monitoring.models import User; {removal}").stdout == "1\n"
