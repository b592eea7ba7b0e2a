from monitoring.collecting.prometheus import TEST_JOB
from monitoring.jobs.queue import ask
from monitoring.models import Source
from monitoring.sources.prometheus.config import KIND, checked
from tests.access import HIDDEN, OWN_NAMESPACE, Row

CONFIG = {"url": "https://prometheus.example.test"}


def prepare(world):
    Source.configure(world.cluster, KIND, checked(**CONFIG))
    world.prometheus_test = ask(TEST_JOB, world.cluster, by=world.users["site admin"]).pk


ROWS = [
    Row("trends", "tenant"),
    Row("prometheus", "admin"),
    Row("prometheus", "admin", method="post", data=CONFIG, status=302),
    Row("prometheus-test", "admin", lambda world: {"pk": world.prometheus_test}),
    Row("api:trends", "cluster"),
    Row("api:prometheus", "admin"),
    Row("api:prometheus", "admin", method="put", data=CONFIG),
    Row("api:prometheus", "admin", method="delete"),
    Row("api:prometheus-test", "admin", method="post", data=CONFIG),
    *(
        Row(name, audience, data=query)
        for name in ("api:history", "api:week")
        for audience, query in (
            ("cluster", {}),
            ("tenant", {"namespace": OWN_NAMESPACE}),
            ("cluster", {"namespace": f"{HIDDEN}-team"}),
        )
    ),
]
