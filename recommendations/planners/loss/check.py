"""A finding for each pool or zone whose loss, or that of one of its nodes, would leave pods Pending."""

from collections import defaultdict
from typing import Annotated

from msgspec import Meta

from monitoring.checks.base import Check, Finding, Observation, Settings, Severity, Subject, Verdict
from monitoring.checks.exemptions import Exemptions
from monitoring.kube import wording
from recommendations.planners.loss.report import Loss, LossReport


class LossSettings(Settings, frozen=True, kw_only=True):
    zones: Annotated[bool, Meta(description="Also report zones that can't be lost.")] = True


def run(observation: Observation, settings: LossSettings) -> Verdict:
    report = observation.fact(LossReport)
    if report is None or report.declined:
        return Verdict.lacking("all nodes and their pods")
    exemptions = Exemptions(observation.snapshot, settings)
    failing: dict[Subject, list[Loss]] = defaultdict(list)
    unknown = set()
    for loss in report.losses:
        subject = Subject("", "Pool", loss.pool) if loss.kind == "Node" else Subject("", "Zone", loss.name)
        if exemptions.cover(Subject("", loss.kind, loss.name)) or (
            loss.kind == "Zone" and not settings.zones
        ):
            continue
        matters = any(not exemptions.cover(Subject(w.namespace, w.kind, w.name)) for w in loss.stranded)
        if matters and loss.leaves_pods_pending:
            failing[subject].append(loss)
        elif loss.unmodelled:
            unknown.add(subject)
    unknown -= failing.keys()
    findings = [_finding(subject, losses) for subject, losses in failing.items()]
    return Verdict(findings, unknown, "a model of some pods' scheduling" if unknown else "")


def _finding(subject: Subject, losses: list[Loss]) -> Finding:
    worst = losses[0]
    others = f" Pods would be left Pending for {wording.count(len(losses) - 1, 'more node')} too."
    short = worst.verdict == "short"
    return Finding(
        subject,
        Severity.WARNING if short and worst.kind == "Node" else Severity.INFO,
        f"If {worst.name} were lost, {worst.consequence}{others if len(losses) > 1 else ''}",
        "Add nodes, raise the autoscaler's maximum, or free room by right-sizing."
        if short
        else "Accept the wait, or untie these pods: replicate their storage, or relax their rules.",
        {"stranded_pods": worst.stranded_pods, "cannot_lose": [loss.name for loss in losses[:20]]},
    )


CHECK = Check(
    name="loss-tolerance",
    title="Node or zone loss",
    summary="Losing one node, or one zone, would leave pods with nowhere to run.",
    settings=LossSettings,
    run=run,
    cadence="plan",
    needs=(LossReport,),
    fix_page="loss",
)
