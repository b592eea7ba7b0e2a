"""Reviews a plan against a cluster, and generates what realises it."""

from monitoring.kube import wording
from monitoring.kube.snapshot import Snapshot
from recommendations.planners.placement.draft import describe, draft
from recommendations.planners.placement.exports import files_of
from recommendations.planners.placement.kustomize import Files
from recommendations.planners.placement.lint import blocks_generation, lint_cluster, lint_plan
from recommendations.planners.placement.outcome import outcome_of
from recommendations.planners.placement.plan import Plan
from recommendations.planners.placement.preview import preview
from recommendations.planners.placement.report import PoolView, Problem, Review
from recommendations.planners.placement.topology import topology
from recommendations.scheduler.policies import Policies


def review(snapshot: Snapshot, plan: Plan | None, policies: Policies) -> tuple[Review, Files]:
    """There are no files without a plan, nor for one that can't be realised."""
    drafted, described = draft(snapshot), describe(snapshot)
    pools = topology(snapshot, plan, described)
    if plan is None:
        problems = lint_cluster(snapshot, described)
        return Review(_summary(snapshot, pools, problems, "the cluster"), pools, problems, None, drafted), {}
    outcome = outcome_of(plan, snapshot)
    problems = lint_plan(outcome)
    files = {} if blocks_generation(problems) else files_of(outcome)
    summary = _summary(snapshot, pools, problems, "the plan")
    return Review(summary, pools, problems, preview(outcome, policies), drafted), files


def _summary(snapshot: Snapshot, pools: list[PoolView], problems: list[Problem], linted: str) -> str:
    faults = sum(problem.level != "info" for problem in problems)
    found = wording.count(faults, "problem") if faults else "no problem"
    return f"{_state(snapshot, pools)} The lint finds {found} in {linted}."


def _state(snapshot: Snapshot, pools: list[PoolView]) -> str:
    if not snapshot.knows("Node", "Pod"):
        return "What is out of place is unknown, since that takes both nodes and pods."
    nodes = [node for pool in pools for node in pool.nodes]
    pods, misplaced = sum(node.pods for node in nodes), sum(node.misplaced for node in nodes)
    where = f"{wording.count(pods, 'pod')} in {wording.count(len(pools), 'pool')}"
    return (
        f"Out of place: {misplaced:,} of {where}." if misplaced else f"Nothing is out of place among {where}."
    )
