"""Stopping a runtime the way that its platform expects."""

from datetime import UTC, datetime

from monitoring.checks import idle_runtime
from monitoring.checks.phrases import holding
from monitoring.checks.runtimes import RunningRuntime
from monitoring.collecting import hub
from monitoring.kube.workloads import Workload
from monitoring.models import Runtime
from recommendations.actions.consequences import undone_by_hpa, undone_by_release
from recommendations.actions.kinds.draft import Context, Draft
from recommendations.actions.requests import StopRuntime
from recommendations.actions.steps import Refusal, Remove, Write
from recommendations.changes.change import Change, Edit, Target

KUBEFLOW_STOPPED = ("metadata", "annotations", "kubeflow-resource-stopped")
_PLATFORM_NOTES = {
    "cloud-pak": "Cloud Pak for Data is not told, and may list the runtime until it is stopped there too.",
    "posit": "Workbench is not asked to suspend the session, so its workspace is not saved.",
}


def stop(request: StopRuntime, context: Context) -> Draft:
    running = context.cluster.settings_of(idle_runtime.CHECK).runtimes_in(context.snapshot)
    runtime = next((found for found in running if found.ref == request.ref), None)
    known = Runtime.objects.filter(cluster=context.cluster, **request.ref._asdict()).first()
    if runtime is None or known is None:
        raise Refusal("That runtime is no longer running.")
    # The right to stop it, and its idle time, were judged on the stored row.
    if (runtime.owner, runtime.started_at) != (known.owner, known.started_at):
        raise Refusal(
            "That runtime has been restarted since it was last seen. Try again after the next poll."
        )
    warnings = [f"Whatever it has only in memory is lost. It holds {holding(runtime.held) or 'no requests'}."]
    if known.idle_since is None or known.gpu_activity == Runtime.GpuActivity.UNKNOWN:
        warnings.append("It is in use." if known.state == Runtime.State.ACTIVE else "It may be in use.")
    if note := _PLATFORM_NOTES.get(runtime.platform):
        warnings.append(note)
    return Draft([_step(context, runtime, running)], warnings)


def _step(context: Context, runtime: RunningRuntime, running: list[RunningRuntime]) -> Write | Remove:
    ref, pod = runtime.ref, runtime.pods[0]
    workload = context.snapshot.workload_by_ref[pod.workload]
    if ref.kind == "Spark":
        raise Refusal("Its driver runs outside these pods, and would replace them. Stop the Spark session.")
    if runtime.platform == "kubeflow":
        return _stop_notebook(workload, runtime)
    if ref.kind != "Pod":
        return _scale_to_zero(context, workload)
    if pod.controller and (pod.controller.kind, pod.controller.api_version) == ("Job", "batch/v1"):
        job = Target("batch/v1", "Job", pod.controller.name, ref.namespace, pod.controller.uid)
        text = f"Suspend Job {job.name}, which ends its pod without starting another"
        return Write(subject=ref, text=text, change=Change(job, (Edit(("spec", "suspend"), False, True),)))
    owner = pod.controller
    warnings = (f"This will be undone if {owner.kind} {owner.name} restarts its pods.",) if owner else ()
    server = _hub_server(context, runtime, running)
    text = f"Evict pod {pod.name}"
    if server:
        text = f"Ask JupyterHub to stop the server of {runtime.owner}, or else evict pod {pod.name}"
    elif runtime.platform == "spark":
        text = f"Evict the driver {pod.name}, which ends its executors"
    return Remove(subject=ref, text=text, warnings=warnings, pod=pod.name, uid=pod.uid, hub_server=server)


def _hub_server(
    context: Context, runtime: RunningRuntime, running: list[RunningRuntime]
) -> tuple[str, str] | None:
    """Only if the hub runs this server and no other pod claims it: anyone can annotate a pod of their own."""
    if (
        context.is_live
        and runtime.platform == "jupyterhub"
        and runtime.ref in hub.last_activity(context.cluster, running)
    ):
        user, name = hub.server_of(runtime)
        return user, name
    return None


def _stop_notebook(workload: Workload, runtime: RunningRuntime) -> Write:
    owner = workload.operator
    if owner is None or owner.kind != "Notebook" or not owner.api_version.startswith("kubeflow.org/"):
        raise Refusal("No Kubeflow Notebook owns it, and deleting its pod would only restart it.")
    target = Target(owner.api_version, owner.kind, owner.name, workload.ref.namespace, owner.uid)
    edit = Edit(KUBEFLOW_STOPPED, None, f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}")
    return Write(
        subject=runtime.ref,
        text=f"Mark Notebook {owner.name} as stopped, as its dashboard does",
        warnings=undone_by_release(workload.release),
        change=Change(target, (edit,)),
    )


def _scale_to_zero(context: Context, workload: Workload) -> Write:
    if owner := workload.operator:
        raise Refusal(f"This will be undone by the operator of {owner.kind} {owner.name}. Stop it there.")
    return Write(
        subject=workload.ref,
        text=f"Scale {workload.ref.kind} {workload.ref.name} to 0",
        warnings=(*undone_by_release(workload.release), *undone_by_hpa(context.snapshot, workload, 0)),
        change=Change(Target.of(workload), (Edit(("spec", "replicas"), workload.replicas, 0),)),
    )
