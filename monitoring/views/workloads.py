"""Workloads, and one workload."""

from django.db.models import Count, F, Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import urlencode

from monitoring.accounts.roles import audiences
from monitoring.filters import PodFilter, WorkloadFilter
from monitoring.kube.pods import Ref
from monitoring.kube.wording import count
from monitoring.models import Cluster, Container, Finding, Pod, User, Workload
from monitoring.usage.series import Series
from monitoring.views.findings import open_findings
from monitoring.views.history import history
from monitoring.views.tables import ContainerTable, PodTable, WorkloadTable
from monitoring.web.access import cluster_for, user_of
from monitoring.web.answers import holding, size
from monitoring.web.cells import subject_url
from monitoring.web.tables import Listing, render_page


def _answer(workloads: QuerySet[Workload]) -> str:
    tally = workloads.aggregate(all=Count("pk"), unready=Count("pk", filter=Q(ready_pods__lt=F("pods"))))
    largest = workloads.filter(cpu_requested_m__gt=0).order_by("-cpu_requested_m", "name").first()
    answer = count(tally["all"], "workload")
    answer += f", {tally['unready']:,} with pods that are not ready." if tally["unready"] else "."
    if largest:
        requests = size(largest.cpu_requested_m, largest.memory_requested_bytes)
        answer += f" The largest, {largest.name}, requests {requests}."
    return answer


def workloads_page(request: HttpRequest, cluster: str) -> HttpResponseBase:
    shown = cluster_for(request, cluster)
    workloads = Workload.objects.visible_to(user_of(request)).filter(cluster=shown)
    context = {
        "cluster": shown,
        "title": "Workloads",
        "answer": _answer(workloads),
        "table": Listing(
            request,
            WorkloadTable,
            workloads,
            title="Workloads",
            filters=WorkloadFilter,
            empty="No workloads are known.",
        ),
    }
    return render_page(request, "pages/list.html", context)


def _nearest_page(user: User, cluster: Cluster, namespace: str, kind: str, name: str) -> HttpResponse:
    """For a subject that is no workload of today: a pod's owner, or else whatever was found about it."""
    pod = Pod.objects.visible_to(user).filter(cluster=cluster, namespace=namespace, name=name).first()
    if kind == "Pod" and pod and (pod.workload_kind, pod.workload_name) != (kind, name):
        return redirect(subject_url(cluster.name, namespace, pod.workload_kind, pod.workload_name))
    subject = {"namespace": namespace, "kind": kind, "name": name}
    if not Finding.objects.visible_to(user).filter(cluster=cluster, **subject).exists():
        raise Http404
    return redirect(f"{reverse('findings', args=[cluster.name])}?{urlencode(subject | {'status': 'all'})}")


def workload_page(
    request: HttpRequest, cluster: str, namespace: str, kind: str, name: str
) -> HttpResponseBase:
    user, shown = user_of(request), cluster_for(request, cluster)
    workload = (
        Workload.objects.visible_to(user)
        .filter(cluster=shown, namespace=namespace, kind=kind, name=name)
        .first()
    )
    if workload is None:
        return _nearest_page(user, shown, namespace, kind, name)
    owned = Q(cluster=shown, namespace=namespace, workload_kind=kind, workload_name=name)
    context = {
        "cluster": shown,
        "title": name,
        "answer": holding(workload),
        "workload": workload,
        "findings": open_findings(request, shown, namespace=namespace, kind=kind, name=name),
        "history": history(request, shown, Series.of_workload(Ref(namespace, kind, name))),
        "containers": Listing(
            request,
            ContainerTable,
            Container.objects.visible_to(user).filter(owned),
            title="Containers",
            empty="Its containers are unknown.",
            exclude=["workload_name", "replicas"],
            prefix="containers",
        ),
        "pods": Listing(
            request,
            PodTable,
            Pod.objects.visible_to(user).filter(owned),
            title="Pods",
            empty="It has no pods now.",
            filters=PodFilter,
            exclude=[] if "cluster" in audiences(user, shown) else ["node"],
        ),
    }
    return render_page(request, "pages/workload.html", context)
