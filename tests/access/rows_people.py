from monitoring.models import Grant, GroupRole, Token
from tests.access import CLUSTER, Row
from tests.stored import member


def prepare(world):
    world.colleague = member("colleague", world.cluster, of=world.other_tenant)
    Token.issue(world.colleague)
    world.group_role = GroupRole.objects.create(group="staff", cluster=world.cluster, role="viewer")


def colleague(world):
    return {"pk": world.colleague.pk}


def grant(world):
    return {"pk": Grant.objects.get(user=world.colleague).pk}


def group_role(world):
    return {"pk": world.group_role.pk}


def token(world):
    return {"user": world.colleague.pk, "pk": world.colleague.tokens.get().pk}


def holder(world):
    return {"user": world.colleague.pk}


ROLE = {"scope": f"{CLUSTER}/", "role": "admin"}

ROWS = [
    Row("oidc", "public", method="post", status=404),
    Row("openid_connect_callback", "public", status=404),
    Row("users", "site"),
    Row("user-add", "site"),
    Row("user-add", "site", method="post", data={"username": "new"}, status=302),
    Row("user", "site", colleague),
    Row("user", "site", colleague, "post", ROLE | {"form": "role"}, 302),
    Row("groups", "site"),
    Row("groups", "site", method="post", data=ROLE | {"group": "ops"}, status=302),
    Row("group-remove", "site", group_role, "post"),
    Row("access", "admin"),
    Row("access", "admin", method="post", data=ROLE | {"user": "outsider"}, status=302),
    Row("grant-remove", "admin", grant, "post"),
    Row("api:users", "site"),
    Row("api:users", "site", method="post", data={"username": "new"}),
    Row("api:user", "site", colleague),
    Row("api:user", "site", colleague, "patch", {"site_admin": True}),
    Row("api:user", "site", colleague, "delete"),
    Row("api:user-tokens", "site", holder),
    Row("api:user-tokens", "site", holder, "post", {"name": "ci"}),
    Row("api:user-token", "site", token, "delete"),
    Row("api:grants", "user"),
    Row("api:grants", "admin", method="post", data={"user": "outsider", "cluster": CLUSTER, "role": "admin"}),
    Row("api:grant", "admin", grant, "delete"),
    Row("api:group-roles", "site"),
    Row("api:group-roles", "site", method="post", data={"group": "ops", "cluster": None, "role": "admin"}),
    Row("api:group-role", "site", group_role, "delete"),
]
