"""Plan a cluster's nodes as if it were new."""

import time
from datetime import timedelta

from msgspec.structs import replace

from monitoring.errors import InputError
from monitoring.kube.snapshot import Snapshot
from recommendations.planners.rightscale.additions import with_additions
from recommendations.planners.rightscale.checking import ORDERS
from recommendations.planners.rightscale.drafting import Drafter, Progress
from recommendations.planners.rightscale.inventory import take_inventory
from recommendations.planners.rightscale.options import DEFAULT_OPTIONS, Options
from recommendations.planners.rightscale.plan import NoPlanError, Rightscaling
from recommendations.planners.rightscale.report import write_up
from recommendations.planners.rightscale.sections import IMAGINED
from recommendations.planners.rightscale.trials import Effort, run_effort
from recommendations.prices.catalog import Catalog
from recommendations.prices.estimates import DEFAULT_RATES, Rates, estimated_catalog
from recommendations.scheduler.policies import DEFAULT_POLICIES, Policies

TIME_LIMIT = timedelta(minutes=10)  # of the search; the final check always runs
_WORTH_A_SECOND_PLAN = 0.9  # of the first one's cost
MOST_RESUMED = 23  # then a whole search follows, so that small slips don't add up


def silent(done: float, step: str) -> None:
    """For callers that show no progress."""


def plan_cluster(
    snapshot: Snapshot,
    catalog: Catalog | None,
    options: Options = DEFAULT_OPTIONS,
    *,
    rates: Rates = DEFAULT_RATES,
    policies: Policies = DEFAULT_POLICIES,
    progress: Progress = silent,
    time_limit: timedelta = TIME_LIMIT,
    earlier: Rightscaling | None = None,
) -> Rightscaling:
    """Raises NoPlanError if nothing on offer can run the pods. `progress` may raise to cancel.

    An `earlier` answer, for the same options and prices, shortens the search but not the final check.
    """
    if earlier and (options.dedicate or earlier.resumed >= MOST_RESUMED):
        earlier = None
    effort = Effort(time.monotonic() + time_limit.total_seconds())
    drafter = new_drafter(snapshot, catalog, options, rates, policies, effort)
    plain, dedicated = drafter.draft(
        lambda done, step: progress(0.7 * done, step), drafter.inventory.sections, earlier
    )
    second, check = None, 2 * ORDERS * run_effort(len(snapshot.pods), len(snapshot.nodes))
    saved = sum(plain[key].cost - draft.cost for key, draft in dedicated.items())
    if dedicated and (
        options.dedicate or saved > (1 - _WORTH_A_SECOND_PLAN) * sum(d.cost for d in plain.values())
    ):
        drafter.announce(progress, "Checking the dedicated groups in random arrival orders", 0.7, 0.1, check)
        try:
            second = write_up(drafter, *drafter.settle(plain | dedicated), rates)
        except NoPlanError as error:
            drafter.inventory.notes.append(f"Dedicated groups don't work here: {error}.")
    if second and options.dedicate:
        return Rightscaling(second)
    drafter.announce(progress, "Checking the plan in random arrival orders", 0.8, 0.2, check)
    first = write_up(drafter, *drafter.settle(plain), rates)
    cheaper = second if second and second.hourly_cost < first.hourly_cost else None
    return Rightscaling(first, cheaper, earlier.resumed + 1 if earlier else 0)


def plan_additions(
    manifests: Snapshot,
    cluster: Snapshot | None,
    catalog: Catalog | None,
    options: Options = DEFAULT_OPTIONS,
    *,
    rates: Rates = DEFAULT_RATES,
    policies: Policies = DEFAULT_POLICIES,
    progress: Progress = silent,
    earlier: Rightscaling | None = None,
) -> Rightscaling:
    """Nodes for the manifests' workloads, and for those of the cluster that they join, if there is one."""
    snapshot = with_additions(cluster, manifests, options)
    result = plan_cluster(
        snapshot, catalog, options, rates=rates, policies=policies, progress=progress, earlier=earlier
    )
    added = {f"{workload.ref.namespace}/{workload.ref.name}" for workload in manifests.workloads}
    if refused := sorted(added & result.plan.left_out.keys()):
        raise NoPlanError(f"{refused[0]}: {result.plan.left_out[refused[0]]}")
    return result


def new_drafter(
    snapshot: Snapshot,
    catalog: Catalog | None,
    options: Options,
    rates: Rates,
    policies: Policies,
    effort: Effort,
) -> Drafter:
    if not any(not node.virtual for node in snapshot.nodes):
        raise InputError("there are no nodes to plan from")
    if catalog is None:
        real = [node for node in snapshot.nodes if not node.virtual and IMAGINED not in node.annotations]
        catalog = estimated_catalog(real, rates)
    catalog = replace(catalog, gpu_hour=rates.gpu_hour)
    listed = {instance.name.lower() for instance in catalog.types}
    committed = [commitment.instance_type for commitment in options.commitments]
    if unknown := [name for name in committed if name.lower() not in listed]:
        raise InputError(f"the committed type {unknown[0]} is not in the price list")
    if len({name.lower() for name in committed}) < len(committed):
        raise InputError("a type is committed twice; give it once, at its mean price")
    return Drafter(take_inventory(snapshot, options, policies), catalog, options, effort)
