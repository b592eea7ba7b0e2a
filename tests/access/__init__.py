"""The URL table: who may open each URL. Each `rows_*.py` has `ROWS`, and may have `prepare(world)`."""

from collections.abc import Callable
from dataclasses import dataclass, field

CLUSTER = "prod-east"
OWN_NAMESPACE = "team-a"
HIDDEN = "classified"  # in every name of the other tenant; no page may show it to this tenant's users

TENANT_USERS = {"tenant viewer", "tenant editor", "tenant admin"}
AUDIENCES = {"site": {"site admin"}}
AUDIENCES["admin"] = AUDIENCES["site"] | {"cluster admin"}
AUDIENCES["cluster"] = AUDIENCES["admin"] | {"cluster viewer", "cluster editor"}
AUDIENCES["tenant"] = AUDIENCES["cluster"] | TENANT_USERS
AUDIENCES["user"] = AUDIENCES["tenant"] | {"outsider"}
AUDIENCES["public"] = AUDIENCES["user"] | {"anonymous"}
AUDIENCES["editor"] = AUDIENCES["tenant"] - {"tenant viewer", "cluster viewer"}


@dataclass(frozen=True)
class Row:
    """`kwargs` and `data` are dicts, or functions of the world. The URL's `cluster` is filled in."""

    name: str
    audience: str | set[str]
    kwargs: dict | Callable = field(default_factory=dict)
    method: str = "get"
    data: dict | Callable = field(default_factory=dict)
    status: int | None = None  # for those allowed; by default anything under 400

    @property
    def allowed(self):
        return AUDIENCES[self.audience] if isinstance(self.audience, str) else self.audience
