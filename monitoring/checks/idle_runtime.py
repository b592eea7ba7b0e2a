"""Runtimes that hold resources while nobody uses them."""

from datetime import timedelta

from monitoring.checks.base import Check, Finding, Observation, Severity, Subject, Verdict
from monitoring.checks.exemptions import Exemptions
from monitoring.checks.facts import Activity, RuntimeActivity
from monitoring.checks.idleness import Idleness, IdleSettings, idleness, observe
from monitoring.checks.phrases import harm_of_holding, holding, holding_numbers, kubectl
from monitoring.checks.runtimes import PLATFORM_TITLES, RunningRuntime
from monitoring.checks.sizing import subject_of
from monitoring.kube import wording

NOUNS = {"notebook": "notebook", "rstudio": "RStudio session", "spark": "application", "other": "runtime"}
HOW_TO_STOP = {
    "jupyterhub": "stop the server on JupyterHub's admin page",
    "kubeflow": "stop the notebook in its dashboard (deleting the pod only restarts it)",
    "posit": "suspend the session on Workbench's admin page",
    "spark": "stop its Spark session",
    "cloud-pak": "stop it under Active runtimes in Cloud Pak for Data",
    "other": "stop it",
}


def run(observation: Observation, settings: IdleSettings) -> Verdict:
    snapshot, now = observation.snapshot, observation.now
    if not snapshot.knows("Pod"):
        return Verdict.lacking("The pods are unknown.")
    runtimes = settings.runtimes_in(snapshot)
    if now is None:
        return Verdict.lacking("The dump has no timestamps.") if runtimes else Verdict()
    tracked = observation.fact(RuntimeActivity) or RuntimeActivity({})
    exemptions = Exemptions(snapshot, settings)
    findings, unknown = [], set()
    for runtime in runtimes:
        # A Spark application whose driver runs elsewhere has labels only on its pods.
        if exemptions.cover(Subject(runtime.ref.namespace, "Pod", runtime.pods[0].name)):
            continue
        activity = tracked.by_runtime.get(runtime.ref, Activity())
        activity = observe(activity, runtime, snapshot.usage, now, settings)
        found = idleness(activity, runtime, now, settings)
        warning = settings.warning_for(runtime)
        if found.since and now - found.since >= warning:
            findings.append(_finding(runtime, found, now - found.since, bool(activity.quiet), settings))
        elif found.last_active is None or now - found.last_active >= warning + timedelta(minutes=2):
            unknown.add(subject_of(runtime.ref))  # it may have been idle while nobody was measuring
    missing = f"Too few activity readings of {wording.count(len(unknown), 'runtime')}." if unknown else ""
    return Verdict(findings, unknown, missing)


def _finding(
    runtime: RunningRuntime, found: Idleness, idle: timedelta, measured: bool, settings: IdleSettings
) -> Finding:
    limit = settings.limit_for(runtime.category)
    platform = "" if runtime.platform == "other" else f"{PLATFORM_TITLES[runtime.platform]} "
    message = (
        f"This {platform}{NOUNS[runtime.category]}{f' of {runtime.owner}' if runtime.owner else ''} has been "
        f"{'idle' if found.state == 'idle' else 'idle by usage'} for {wording.duration(idle)} "
        f"(limit {wording.duration(limit)}) and holds {holding(runtime.held) or 'no requests'}"
        + (f" in {len(runtime.pods):,} pods." if len(runtime.pods) > 1 else ".")
    )
    if not measured:
        message += " CPU activity unknown."
    if found.gpu == "unknown":
        message += " GPU activity unknown."
    how = HOW_TO_STOP[runtime.platform]
    if runtime.platform == "spark" and runtime.ref.kind == "Pod":
        how = f"end it with {kubectl('-n', runtime.ref.namespace, 'delete', 'pod', runtime.ref.name)}"
    return Finding(
        subject_of(runtime.ref),
        Severity.CRITICAL if idle >= limit else Severity.WARNING,
        message,
        f"Ask {runtime.owner or 'its owner'} whether it is still needed; if not, {how}.",
        {
            "platform": runtime.platform,
            "owner": runtime.owner,
            "state": found.state,
            "gpu_activity": found.gpu,
            "idle_seconds": int(idle.total_seconds()),
            "limit_seconds": int(limit.total_seconds()),
        }
        | holding_numbers(runtime.held),
        harm_of_holding(runtime.held),
    )


CHECK = Check(
    name="idle-runtime",
    title="Idle runtime",
    summary="A notebook, RStudio session or Spark application holds resources while nobody uses it.",
    settings=IdleSettings,
    run=run,
    cadence="sample",
    needs=(RuntimeActivity,),
    fix_page="runtimes",
)
