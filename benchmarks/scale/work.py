"""How to run each job and command on the measured cluster."""

import gzip
import shutil
import sys
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from pathlib import Path

import msgspec
from django.core.management import get_commands
from django.db.models import Value
from django.utils import timezone

from benchmarks.scale import CLUSTER, USER, layouts
from benchmarks.scale.storage import copy_rows
from monitoring.collecting.importing import start_import
from monitoring.jobs.queue import ask, enqueue
from monitoring.models import Cluster, Job, Node, Pod, User
from monitoring.registry import job_kinds
from monitoring.sources.connection import Connection
from recommendations.actions import gate, requests
from recommendations.planners.fit.question import Size
from recommendations.scheduling.answers import ask_fit

_RUN_JOB = "import sys; from guardrails.child import work; work(int(sys.argv[1]))"
_IMPORTED = "imported"  # a second cluster, which is removed again
_PREVIEWS = (requests.Rebalance, requests.Rightsize, requests.ApplyQuotas, requests.CleanUp)


class Bench:
    def __init__(self, dump, prices, folder):
        self.dump, self.prices, self.folder = dump, prices, folder
        self.cluster, self.user = Cluster.objects.get(name=CLUSTER), User.objects.get(username=USER)
        nodes = list(Node.objects.filter(cluster=self.cluster).only("name", "pool").order_by("name"))
        self.plan, self.partitions = layouts.plan_for(nodes), layouts.partitions_for(nodes)
        self.pod = Pod.objects.filter(cluster=self.cluster).order_by("-namespace", "name").first()

    @contextmanager
    def polled_from(self, address):
        row = Cluster.objects.filter(pk=self.cluster.pk)
        self.cluster.connection = Connection(address)
        row.update(origin=Cluster.Origin.LIVE, credentials=self.cluster.credentials)
        self.cluster.refresh_from_db()
        try:
            yield
        finally:
            row.update(origin=Cluster.Origin.IMPORT, credentials=b"")
            Cluster.objects.filter(name=_IMPORTED).delete()
            Job.objects.update(due_at=None)

    def file(self, name, text):
        (self.folder / name).write_text(text)
        return str(self.folder / name)

    def next_sample(self):
        """The dump's readings never change, and a repeated one would be dropped."""
        self.cluster.usage_samples.update(read_at=None)
        return enqueue("sample", self.cluster)

    def next_fold(self):
        """A whole hour has just ended."""
        samples, first = self.cluster.usage_samples, (int(timezone.now().timestamp()) // 3600 - 1) * 60
        newest = samples.filter(pk=samples.order_by("minute").values_list("pk", flat=True).last())
        for minute in {*range(first, first + 60)} - {*samples.values_list("minute", flat=True)}:
            copy_rows(newest, minute=Value(minute))
        samples.filter(minute__range=(first, first + 59)).update(folded=False)
        samples.exclude(minute__range=(first, first + 59)).update(folded=True)
        return enqueue("fold", self.cluster)

    def upload(self):
        with Path(self.dump).open("rb") as dump, gzip.open(self.folder / "dump.gz", "wb", 1) as packed:
            shutil.copyfileobj(dump, packed)
        return start_import(
            _IMPORTED, [("dump.json.gz", (self.folder / "dump.gz").read_bytes())], by=self.user
        )

    def question(self, kind, **arguments):
        return lambda: ask(kind, self.cluster, arguments, by=self.user)

    def preview(self, request):
        return gate.propose(self.user, self.cluster, request()).job


@dataclass(eq=False)
class JobPiece:
    title: str  # the kind, and after a colon what sets this run apart
    queue: Callable[[], Job]
    error: str = ""

    @property
    def name(self):
        return self.title.split(":")[0]

    @property
    def deadline(self):
        return job_kinds()[self.name].deadline

    @contextmanager
    def prepared(self):
        job = self.queue()
        yield [sys.executable, "-c", _RUN_JOB, str(job.pk)], {}
        job.refresh_from_db()
        self.error = job.error or ("" if job.started_at else "did not start")
        Job.objects.filter(pk=job.pk).update(lease=None, lease_until=None)  # if it was stopped


@dataclass(eq=False)
class CommandPiece:
    title: str  # `guardrails` and the first arguments
    arguments: tuple[str, ...] = ()
    env: dict[str, str] = field(default_factory=dict)
    deadline: timedelta | None = None
    error: str = ""

    @property
    def name(self):
        return " ".join(self.title.split()[:2])

    @contextmanager
    def prepared(self):
        yield [sys.executable, "manage.py", *self.title.split()[1:], *self.arguments], self.env


def _jobs(bench):
    cluster = bench.cluster
    special = {
        "sample": bench.next_sample,
        "fold": bench.next_fold,
        "recheck": partial(enqueue, "recheck", cluster),
        "rebalance-once": bench.question("rebalance-once", ceiling=0.6),
        "explain-pod": bench.question("explain-pod", namespace=bench.pod.namespace, pod=bench.pod.name),
        "fit": partial(ask_fit, bench.user, cluster, "", Size(replicas=200, cpu="1", memory="4Gi"), ""),
        "placement-trial": bench.question("placement-trial", text=bench.plan),
        "partitions-trial": bench.question("partitions-trial", text=bench.partitions),
        "experiment": bench.question("experiment", name="ARM", setup={"options": {"arm": True}}),
        "import": bench.upload,
    }
    yield JobPiece("poll", partial(enqueue, "poll", cluster))
    for name, kind in job_kinds().items():
        if name in special:
            yield JobPiece(name, special[name])
        elif kind.after_poll or kind.every:
            yield JobPiece(name, partial(enqueue, name, None if kind.every else cluster))
    for request in _PREVIEWS:
        yield JobPiece(f"preview-action: {request().tag}", partial(bench.preview, request))


def _commands(bench):
    dump, backup = bench.dump, str(bench.folder / "backup")
    plan = ("--plan", bench.file("plan.yaml", bench.plan))
    declared = msgspec.json.encode({"clusters": {CLUSTER: {"checks": {"limit-ratio": {"cpu_ratio": 20}}}}})
    arguments = {
        **dict.fromkeys(("scan", "rebalance", "lose", "policies", "simulate", "why"), (dump,)),
        "fit": (dump, "--replicas", "200", "--cpu", "1", "--memory", "4Gi"),
        "placement start": (dump,),
        "placement lint": (dump, *plan),
        "placement preview": (dump, *plan),
        "placement generate": (dump, *plan, "--out", str(bench.folder / "generated")),
        "partitions": (dump, "--partitions", bench.file("partitions.yaml", bench.partitions)),
        "rightscale": (dump, *(("--catalog", bench.prices) if bench.prices else ())),
        "poll": (CLUSTER,),
        "cluster list": (),
        "cluster import": (_IMPORTED, dump),
        "cluster remove": (_IMPORTED,),
        "token create": (USER,),
        "apply": ("-f", bench.file("declared.json", declared.decode()), "--dry-run"),
        "rbac": (),
        "setup": (),
        "reencrypt": (),
        "backup": (backup,),
    }
    for title, given in arguments.items():
        yield CommandPiece(f"guardrails {title}", given)
    into_sqlite = {"GUARDRAILS_DATA_DIR": str(bench.folder / "restored"), "DATABASE_URL": ""}
    yield CommandPiece("guardrails restore", (backup, "--lost-key"), into_sqlite)


def everything(bench):
    return [*_jobs(bench), *_commands(bench)]


def without_a_way(pieces):
    ours = ("guardrails", "monitoring", "recommendations")
    commands = sorted(f"guardrails {name}" for name, app in get_commands().items() if app in ours)
    known = {piece.name for piece in pieces}
    return [name for name in (*job_kinds(), *commands) if name not in known]
