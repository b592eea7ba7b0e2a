from django.core.files.base import ContentFile

from recommendations.pricing import lists
from recommendations.rightscaling import experiments, presets, scenarios
from recommendations.rightscaling.setups import Additions, Setup
from tests.access import Row
from tests.stored import run_jobs

PRICES = b"instance_type,vcpu,memory_mib,usd_per_hour\nm.xlarge,4,16384,0.2\n"
OPTIONS = {"headroom": 10, "growth": 0, "min_vcpu": 0, "max_vcpu": 0, "max_groups": 3, "window_days": 7}
SIZE = {"replicas": 2, "cpu": "1", "memory": "1Gi"}
NOTEBOOKS = OPTIONS | {f"notebooks-{name}": value for name, value in SIZE.items()}
LIST, FORM = {"name": "list"}, {"form": "terraform"}
URL = {"url": "http://127.0.0.1:1/prices.csv"}


def prepare(world):
    admin, size = world.users["site admin"], presets.Replicas(**SIZE)
    lists.choose(world.cluster, lists.upload("list", ContentFile(PRICES), "prices.csv"))
    lists.subscribe("list", lists.Origin(**URL), admin)
    presets.save_preset("catalog", {"small": size})
    world.experiment = experiments.queue(world.cluster, "", Setup(), admin)
    world.new_cluster_plan = experiments.queue(None, "", Setup(additions=Additions(sized={"a": size})), admin)
    run_jobs("rightscale", "experiment")
    scenarios.create(world.cluster, "saved", Setup(), admin)


def _experiment_rows(name, audience, attribute):
    def by_id(world):
        return {"pk": getattr(world, attribute).pk}

    return [
        Row(name, audience, by_id),
        Row(name, audience, by_id, data={"download": "terraform"}),
        Row(name, "site" if audience == "site" else "admin", by_id, "post", {"cancel": "1"}, 302),
        Row(f"api:{name}", audience, by_id),
        Row(f"api:{name}s", audience),
        Row(f"api:{name}s", audience, method="post", data={"runtimes": {"notebooks": SIZE}}),
        Row(f"api:{name}-comparison", audience, data=lambda world: {"id": by_id(world)["pk"]}),
        Row(f"api:{name}-export", audience, lambda world: by_id(world) | FORM),
    ]


ROWS = [
    *(Row(name, "cluster") for name in ("rightscaling", "experiments", "calculator")),
    *(Row(name, "site") for name in ("price-lists", "size-presets", "new-cluster")),
    Row("rightscaling", "admin", method="post", status=302),
    Row("rightscaling-settings", "admin"),
    Row("rightscaling-settings", "admin", method="post", data=OPTIONS, status=302),
    Row("experiments", "cluster", method="post", data=OPTIONS, status=302),
    Row("experiment", "admin", lambda world: {"pk": world.experiment.pk}, "post", {"scenario": "a"}, 302),
    Row("calculator", "cluster", method="post", data=NOTEBOOKS, status=302),
    Row("new-cluster", "site", method="post", data=NOTEBOOKS, status=302),
    Row("price-lists", "site", method="post", data={"form": "delete", "list": "list"}, status=302),
    Row("size-presets", "site", method="post", data={"delete": "catalog"}, status=302),
    *_experiment_rows("experiment", "cluster", "experiment"),
    *_experiment_rows("new-cluster-plan", "site", "new_cluster_plan"),
    *(Row(f"api:{name}", "cluster") for name in ("rightscaling", "rightscaling-history", "scenarios")),
    Row("api:rightscaling", "admin", method="post"),
    Row("api:rightscaling-export", "cluster", FORM),
    Row("api:scenarios", "admin", method="post", data={"name": "arm", "options": {"arm": True}}),
    Row("api:scenario", "cluster", {"name": "saved"}),
    Row("api:scenario", "admin", {"name": "saved"}, "put", {"window_days": 3}),
    Row("api:scenario", "admin", {"name": "saved"}, "delete"),
    Row("api:cluster-prices", "cluster"),
    Row("api:cluster-prices", "admin", method="put", data={"price_list": None}),
    Row("api:price-lists", "user"),
    Row("api:price-list", "cluster", LIST),
    Row("api:price-list", "site", LIST, "put", URL),
    Row("api:price-list", "site", LIST, "delete"),
    Row("api:price-list-refresh", "site", LIST, "post"),
    Row("api:price-list-file", "site", LIST, "post", {"file": ""}, 415),
    Row("api:size-presets", "user"),
    Row("api:size-preset", "site", {"service": "catalog"}, "put", {"sizes": {"large": SIZE}}),
    Row("api:size-preset", "site", {"service": "catalog"}, "delete"),
]
