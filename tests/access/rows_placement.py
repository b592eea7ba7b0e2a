from recommendations.layouts import store
from tests.access import OWN_NAMESPACE, Row
from tests.stored import run_jobs

TEXTS = {
    "placement": "pools: [{name: general, labels: {tier: web}}]\nrules: [{names: '*', pool: general}]",
    "partitions": f"partitions: [{{name: own, nodes: [node-1], shares: {{{OWN_NAMESPACE}: 50}}}}]",
}


def prepare(world):
    for kind, text in TEXTS.items():
        store.save(world.cluster, kind, text, world.users["site admin"])
    run_jobs(*TEXTS)


def rows(kind, text):
    return [
        *(Row(f"{api}{kind}{part}", "cluster") for api in ("", "api:") for part in ("", "-plan", "-files")),
        Row(f"{kind}-plan", "cluster", method="post", data={"text": text, "action": "try"}, status=302),
        *(
            Row(f"{kind}-plan", "admin", method="post", data={"text": text, "action": action}, status=302)
            for action in ("save", "delete")
        ),
        Row(f"api:{kind}-plan", "cluster", method="post", data={"text": text}),
        Row(f"api:{kind}-plan", "admin", method="put", data={"text": text}),
        Row(f"api:{kind}-plan", "admin", method="delete"),
    ]


ROWS = [row for kind, text in TEXTS.items() for row in rows(kind, text)]
