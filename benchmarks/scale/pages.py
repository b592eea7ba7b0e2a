"""Times every page and endpoint on a stored cluster, inside the server's process. It saves nothing.

python -m benchmarks.scale.pages [--cluster measured] [--only REGEX]

Beside each page come its last sort, its last page, a search, its tabs and its downloads. Everything is asked
for twice, and the slowest until they have a 95th percentile.
"""

import argparse
import html
import logging
import re
import statistics
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any
from urllib.parse import parse_qsl

from django.db import connection, transaction
from django.test import Client

from benchmarks.scale import CLUSTER, USER

RUNS = 20
LINK = re.compile(r'href="\?([^"#]+)')
SEARCH = re.compile(r'name="((?:\w+-)?q)"')
# Not pages or lists: their size is that of the cluster or of the API, or the client asked for it.
BULK = re.compile(r"export|download|csv|/files/|page_size|/schema/|plotly\.js")


@dataclass
class Timed:
    client: Client
    user: str
    path: str
    status: int = 0
    size: int = 0
    queries: int = 0
    wall: list[float] = field(default_factory=list)
    cpu: list[float] = field(default_factory=list)

    def _count(self, execute: Any, *arguments: Any) -> Any:
        self.queries += 1
        return execute(*arguments)

    def fetch(self) -> bytes:
        self.queries, wall, cpu = 0, time.perf_counter(), time.process_time()
        with connection.execute_wrapper(self._count):
            response = self.client.get(self.path)
            body = b"".join(response)
        self.wall.append((time.perf_counter() - wall) * 1000)
        self.cpu.append((time.process_time() - cpu) * 1000)
        self.status, self.size = response.status_code, len(body)
        return body

    @property
    def is_bulk(self) -> bool:
        return bool(BULK.search(self.path))

    @property
    def p95(self) -> float:
        return sorted(self.wall)[-1 - len(self.wall) // 20]

    def __str__(self) -> str:
        times = f"{statistics.median(self.wall):7.0f}{self.p95:7.0f}{statistics.median(self.cpu):7.0f}"
        return f"{times}{len(self.wall):5}{self.queries:8}{self.size / 1000:7.0f}  {self.user:7}{self.path}"


def variants(path: str, body: str) -> Iterator[str]:
    if "?" in path:
        return
    if body.startswith('{"count"'):
        yield from (f"{path}?page=last", f"{path}?q=a+e") if '"next":null' not in body[:60] else ()
        return
    links = {}
    for query in map(html.unescape, LINK.findall(body)):
        name, value = parse_qsl(query, keep_blank_values=True)[-1]
        links[name, value if name in ("tab", "status") else ""] = (
            f"{name}=999999" if name.endswith("page") else query
        )
    yield from (f"{path}?{query}" for query in links.values())
    yield from (f"{path}?{name}=a+e" for name in SEARCH.findall(body))


def explore(user: Any, label: str, cluster: Any, only: str) -> tuple[list[Timed], dict[str, str]]:
    """What answered, and why the other patterns didn't."""
    from benchmarks.scale.addresses import addresses
    from monitoring.models import Token

    pages = Client(headers={"Host": "127.0.0.1", "Accept-Encoding": "gzip"}, raise_request_exception=False)
    pages.force_login(user)
    headers = {"Host": "127.0.0.1", "Authorization": f"Bearer {Token.issue(user)}"}
    api = Client(headers=headers, raise_request_exception=False)
    reached, missed = [], {}
    for name, path in addresses(user, cluster):
        if path is None:
            missed[name] = "nothing to show"
        elif re.search(only, path):
            client = api if name.startswith("api:") and name != "api:docs" else pages
            first = Timed(client, label, path)
            body = first.fetch().decode(errors="replace")
            others = [Timed(client, label, other) for other in variants(path, body)]
            for timed in (first, *others):
                if timed is not first:
                    timed.fetch()
                if timed.status < 400 or name == "readyz":  # which notices that no worker runs
                    reached.append(timed)
                elif timed.status != 405:
                    missed[name if timed is first else timed.path] = f"answered {timed.status}"
    return reached, missed


def measure(reached: list[Timed], slowest: int, runs: int) -> None:
    """The first request may have imported code and read templates, so it counts only for long downloads."""
    for timed in reached:
        if not (timed.is_bulk and timed.wall[0] > 500):
            timed.wall, timed.cpu = [], []
            timed.fetch()
    for timed in sorted((t for t in reached if not t.is_bulk), key=lambda t: -t.p95)[:slowest]:
        for _ in range(runs - 1):
            timed.fetch()


def report(title: str, group: list[Timed], shown: int) -> None:
    if not group:
        return
    group.sort(key=lambda timed: -timed.p95)
    print(f"\n{title}: {len(group)}; the middle one took {group[len(group) // 2].p95:.0f} ms")
    print(" median    p95    CPU runs queries     kB  (ms; CPU is this process's)", *group[:shown], sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cluster", default=CLUSTER)
    parser.add_argument("--user", default=USER, help="a site admin")
    parser.add_argument("--as", dest="roles", choices=["admin", "viewer"], action="append")
    parser.add_argument("--only", default="", metavar="REGEX", help="only the paths that match")
    parser.add_argument("--copies", type=int, default=0, help="of the cluster, to make a fleet")
    parser.add_argument("--slowest", type=int, default=20, help="how many to repeat")
    parser.add_argument("--runs", type=int, default=RUNS, help="of each of the slowest")
    parser.add_argument("--show", type=int, default=12, help="lines in each table")
    options = parser.parse_args()
    logging.disable(logging.ERROR)
    import_module("guardrails.wsgi")  # starts as the server does
    from benchmarks.scale.addresses import add_copies, add_what_is_missing, tenant_viewer
    from monitoring.models import Cluster, User

    cluster, admin = Cluster.objects.get(name=options.cluster), User.objects.get(username=options.user)
    reached = []
    with transaction.atomic():
        add_what_is_missing(cluster, admin)
        add_copies(cluster, options.copies)
        for role in options.roles or ("admin", "viewer"):
            found, missed = explore(
                admin if role == "admin" else tenant_viewer(cluster), role, cluster, options.only
            )
            reached += found
            for name, why in missed.items():
                if role == "admin" or why.startswith("answered 5"):  # a viewer is refused much, and rightly
                    print(f"Not reached as {role}: {name} ({why})")
        measure(reached, options.slowest, options.runs)
        transaction.set_rollback(True)
    prompt = [timed for timed in reached if not timed.is_bulk]
    report("Pages", [timed for timed in prompt if not timed.path.startswith("/api/")], options.show)
    report("Endpoints", [timed for timed in prompt if timed.path.startswith("/api/")], options.show)
    report("Downloads and bulk reads", [timed for timed in reached if timed.is_bulk], options.show)


if __name__ == "__main__":
    main()
