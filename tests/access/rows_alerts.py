from monitoring.alerts import channels, rules
from monitoring.alerts.recipients import unsubscribe_link
from monitoring.alerts.trials import try_rule
from tests.access import CLUSTER, HIDDEN, Row

CHANNEL = {"kind": "webhook", "url": "http://127.0.0.1:1/hook", "time_zone": "UTC"}


def prepare(world):
    world.channel = channels.save(CHANNEL | {"name": f"{HIDDEN} chat"})
    world.spare_channel = channels.save(CHANNEL | {"name": "spare"})
    fields = {"name": f"{HIDDEN} alerts", "cluster": CLUSTER, "tenant": world.other_tenant.name}
    everyone = [user.username for user in world.users.values()]
    world.rule = rules.save(fields | {"users": everyone, "channels": [world.channel.name]})
    world.subscription = world.rule.subscriptions.get(user=world.users["site admin"])
    try_rule(world.rule, world.users["site admin"])


def pk(name):
    return lambda world: {"pk": getattr(world, name).pk}


def signed(world):
    return {"token": unsubscribe_link(world.subscription).split("/")[-2]}


NEW_RULE = {"name": "new", "severity": "info", "schedule": "daily", "minutes_between": 5}

ROWS = [
    Row("digest", "user"),
    Row("digest", "user", method="post", data={"email": "me@example.test", "time_zone": "UTC"}, status=302),
    Row("subscription", "site", pk("subscription"), "post"),
    Row("unsubscribe", "public", signed),
    Row("unsubscribe", "public", signed, "post"),
    Row("alerts", "site"),
    Row("cluster-alerts", "admin"),
    Row("alert-rule-add", "admin"),
    Row("alert-rule-add", "admin", {}, "post", NEW_RULE | {"form": "rule", "scope": f"{CLUSTER}/"}, 302),
    Row("alert-rule", "admin", pk("rule")),
    Row("alert-rule", "admin", pk("rule"), "post", {"form": "remove"}, 302),
    Row("channel-add", "site"),
    Row("channel", "site", pk("channel")),
    Row("channel", "site", pk("channel"), "post", CHANNEL | {"form": "channel", "name": "new"}, 302),
    Row("api:digest", "user"),
    Row("api:subscriptions", "user"),
    Row("api:subscription", "site", pk("subscription"), "put", {"muted": True}),
    Row("api:deliveries", "user"),
    Row("api:alert-rules", "user"),
    Row("api:alert-rules", "admin", method="post", data=NEW_RULE | {"cluster": CLUSTER}),
    Row("api:alert-rule", "admin", pk("rule")),
    Row("api:alert-rule", "admin", pk("rule"), "patch", {"enabled": False}),
    Row("api:alert-rule", "admin", pk("rule"), "delete"),
    Row("api:alert-rule-message", "admin", pk("rule")),
    Row("api:alert-rule-message", "admin", pk("rule"), "post"),
    Row("api:channels", "site"),
    Row("api:channels", "site", method="post", data=CHANNEL | {"name": "new"}),
    Row("api:channel", "site", pk("channel"), "patch", {"name": "new"}),
    Row("api:channel", "site", pk("spare_channel"), "delete"),
    Row("api:channel-test", "site", pk("channel"), "post"),
]
