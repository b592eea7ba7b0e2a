"""Asking the simulator's jobs, and reading what they answered. Pages and endpoints both come through here."""

from datetime import datetime
from typing import Generic, NamedTuple, TypeVar, cast

import msgspec

from monitoring.jobs.queue import ask, job_key
from monitoring.kube.snapshot import Snapshot
from monitoring.models import Cluster, Job, User
from monitoring.sources.dumps import read_manifests
from recommendations.models import Recommendation
from recommendations.planners.fit.answer import FitAnswer
from recommendations.planners.fit.question import Question, Size
from recommendations.planners.rebalance.plan import Basis, RebalanceOptions, RebalancePlan

T = TypeVar("T")


class Dated(msgspec.Struct, Generic[T]):
    answer: T
    inputs_at: datetime | None  # of the snapshot that it rests on


class Progress(NamedTuple, Generic[T]):
    """The last answer, if there is one, and the job that gives the next."""

    job: Job | None
    dated: Dated[T] | None

    @property
    def answer(self) -> T | None:
        return self.dated.answer if self.dated else None

    @property
    def job_to_show(self) -> Job | None:
        """Routine work doesn't interrupt someone who is reading its last answer."""
        job = self.job
        return job if job and (job.awaited or job.error or self.dated is None) else None


def _progress(job: Job | None, shape: type[T]) -> Progress[T]:
    if job is None or job.result is None:
        return Progress(job, None)
    dated = msgspec.convert(job.result, Dated[object])
    return Progress(job, Dated(msgspec.convert(dated.answer, shape), dated.inputs_at))


def _hourly_job(user: User, cluster: Cluster, kind: str) -> Job | None:
    return Job.objects.visible_to(user).filter(key=job_key(kind, cluster.pk)).first()


def hourly(user: User, cluster: Cluster, kind: str, shape: type[T]) -> Progress[T]:
    return _progress(_hourly_job(user, cluster, kind), shape)


def asked(user: User, cluster: Cluster, kind: str, job_id: str, shape: type[T]) -> Progress[T]:
    """The answer to one question, by the id in a page's URL."""
    pk = int(job_id) if job_id.isdecimal() and len(job_id) < 10 else 0
    return _progress(Job.objects.visible_to(user).filter(cluster=cluster, kind=kind, pk=pk).first(), shape)


def last_fit(user: User, cluster: Cluster) -> Progress[FitAnswer]:
    jobs = Job.objects.visible_to(user).filter(cluster=cluster, kind="fit", error="", cancelled=False)
    return _progress(jobs.order_by("pk").last(), FitAnswer)


def leading_basis(user: User, cluster: Cluster) -> Basis | None:
    """Of the hourly plans that have moves, the one by usage comes first: it answers overloaded nodes."""
    plans = Recommendation.objects.visible_to(user).filter(
        cluster=cluster, planner="rebalance", status="open"
    )
    return cast("Basis | None", plans.order_by("-aspect").values_list("aspect", flat=True).first())


def hourly_rebalance(user: User, cluster: Cluster, by: Basis) -> Progress[RebalancePlan]:
    row = (
        Recommendation.objects.visible_to(user)
        .filter(cluster=cluster, planner="rebalance", aspect=by)
        .first()
    )
    dated = Dated(row.read(RebalancePlan), row.inputs_at) if row else None
    return Progress(_hourly_job(user, cluster, "rebalance"), dated)


def ask_rebalance(user: User, cluster: Cluster, options: RebalanceOptions) -> Job:
    return ask("rebalance-once", cluster, msgspec.to_builtins(options), by=user)


def ask_about_pod(user: User, cluster: Cluster, namespace: str, pod: str) -> Job:
    return ask("explain-pod", cluster, {"namespace": namespace, "pod": pod}, by=user)


def fit_question(manifests: str, size: Size, namespace: str) -> Question:
    parsed: Snapshot | None = read_manifests(manifests) if manifests.strip() else None
    return Question.of(parsed, size, namespace)


def ask_fit(user: User | None, cluster: Cluster, manifests: str, size: Size, namespace: str) -> Job:
    """Manifests can hold secrets, so they travel as the job's attachment and are not kept."""
    question = fit_question(manifests, size, namespace)
    arguments = {"size": msgspec.to_builtins(size), "namespace": question.namespace}
    return ask("fit", cluster, arguments, by=user, attachment=manifests.encode() if question.pods else b" ")
