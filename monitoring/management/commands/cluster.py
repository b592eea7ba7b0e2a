from argparse import ArgumentParser
from typing import Any

from monitoring.collecting import clusters
from monitoring.collecting.importing import import_dump
from monitoring.management.base import DatabaseCommand, moment
from monitoring.models import Cluster
from monitoring.sources import connection as connections


class Command(DatabaseCommand):
    help = "Add, import, list or remove clusters."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add = actions.add_parser("add", help="register a live cluster")
        add.add_argument("name")
        origin = add.add_mutually_exclusive_group()
        origin.add_argument("--kubeconfig", metavar="FILE", help="default: $KUBECONFIG or ~/.kube/config")
        origin.add_argument("--in-cluster", action="store_true", help="use the pod's own service account")
        add.add_argument("--context", default="", metavar="NAME", help="default: the current context")
        add.add_argument(
            "--namespace", action="append", default=[], help="read only this namespace; repeatable"
        )
        add.add_argument("--replace", action="store_true", help="give an existing cluster these credentials")
        load = actions.add_parser("import", help="store a dump as a cluster")
        load.add_argument("name")
        load.add_argument("dumps", nargs="+", metavar="DUMP")
        load.add_argument("--at", type=moment, metavar="TIME", help="judge the dump as of this time")
        actions.add_parser("list", help="show the clusters")
        actions.add_parser("remove", help="delete a cluster and its history").add_argument("name")

    def handle(self, *args: str, **options: Any) -> None:
        match options["action"]:
            case "add":
                self._add(options)
            case "import":
                cluster = import_dump(options["name"], options["dumps"], at=options["at"])
                latest = cluster.polls.latest("started_at")
                self.say(f"Imported {cluster.name}: {latest.summary}; {latest.note}.")
            case "list":
                rows = Cluster.objects.all()
                self.say_table(
                    ["name", "origin", "polled", "error"],
                    (
                        [c.name, c.origin, f"{c.polled_at:%F %R} UTC" if c.polled_at else "never", c.error]
                        for c in rows
                    ),
                )
            case "remove":
                clusters.remove(self.cluster_named(options["name"]))
                self.say(f"Removed {options['name']}.")

    def _add(self, options: dict[str, Any]) -> None:
        name = options["name"]
        if options["in_cluster"]:
            connection = connections.in_cluster()
        else:
            connection = connections.from_kubeconfig_file(options["kubeconfig"], options["context"])
        connection = connection.limited_to(options["namespace"])
        if options["replace"] and (existing := Cluster.objects.filter(name=name).first()):
            clusters.reconnect(existing, connection)
        else:
            clusters.add(name, connection)
        self.say(f"Added {name}. A running server polls it now; so does `guardrails poll {name}`.")
