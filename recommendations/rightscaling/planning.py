"""The pure planner, given a cluster's prices, rates and policies."""

import hashlib
from functools import cached_property, partial

import msgspec
from msgspec.structs import replace

from monitoring.errors import InputError
from monitoring.jobs.running import Run
from monitoring.kube.codec import unpack
from monitoring.kube.metrics import Sample
from monitoring.kube.snapshot import Snapshot
from monitoring.models import Cluster
from recommendations.planners.rightscale.additions import sized_workload, with_additions
from recommendations.planners.rightscale.drafting import Progress
from recommendations.planners.rightscale.patches import workload_patches
from recommendations.planners.rightscale.plan import Plan, Rightscaling
from recommendations.planners.rightscale.planner import plan_additions, plan_cluster
from recommendations.planners.rightscale.window import Checked, WindowCheck
from recommendations.prices.catalog import Catalog
from recommendations.prices.estimates import DEFAULT_RATES, Rates
from recommendations.pricing.lists import list_of, named_list
from recommendations.rightscaling.results import Outcome, Result, Variant, Window
from recommendations.rightscaling.setups import Setup
from recommendations.scheduler.policies import DEFAULT_POLICIES
from recommendations.scheduling.settings import choices_of, policies_of

ADDED_NAMESPACE = "to-be-added"  # so that a preset never takes the place of a workload of its name


def digest(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()


def stage(run: Run, start: float, end: float, title: str = "") -> Progress:
    """Progress through one stretch of a job."""
    return lambda done, step: run.progress(
        start + (end - start) * done, f"{title}: {step}" if title else step
    )


class Planning:
    def __init__(self, cluster: Cluster | None, setup: Setup) -> None:
        self.setup = setup
        self.price_list = named_list(setup.price_list) if setup.price_list else cluster and list_of(cluster)
        self.rates = Rates.of(cluster) if cluster else DEFAULT_RATES
        self.policies = policies_of(cluster) if cluster else DEFAULT_POLICIES
        self.prices = self.price_list.digest if self.price_list else ""
        # Plans made on other terms can't be compared with those made on these.
        chosen = self.price_list.pk if self.price_list and self.prices else None
        self.terms = digest(
            [setup.options, setup.additions, chosen, self.rates, cluster and choices_of(cluster)]
        )

    @cached_property
    def _catalog(self) -> Catalog | None:
        if self.setup.price_list and not self.prices:
            raise InputError(f"The price list {self.setup.price_list} has not been downloaded yet.")
        return self.price_list.open() if self.price_list else None

    @cached_property
    def _added(self) -> Snapshot:
        additions = self.setup.additions
        manifests = unpack(additions.manifests) if additions.manifests else Snapshot()
        sized = (
            sized_workload(name, size.replicas, size.requests(), ADDED_NAMESPACE)
            for name, size in additions.sized.items()
        )
        return replace(manifests, workloads=(*manifests.workloads, *sized))

    def whole(self, snapshot: Snapshot | None) -> Snapshot:
        if snapshot and not self.setup.additions:
            return snapshot
        return with_additions(snapshot, self._added, self.setup.options)

    def inputs(self, snapshot: Snapshot) -> str:
        """Equal for snapshots that differ only in what no plan depends on, such as usage and restarts."""
        pods = tuple(
            replace(pod, ready=False, reason="", message="", conditions=(), statuses=())
            for pod in snapshot.pods
            if not pod.finished
        )
        in_use = {pod.workload for pod in pods}
        still = replace(
            snapshot,
            at=None,
            nodes=tuple(replace(node, conditions=(), images={}) for node in snapshot.nodes),
            pods=pods,
            workloads=tuple(w for w in snapshot.workloads if w.ref in in_use or w.ref.kind == "DaemonSet"),
            budgets=(),
            hpas=(),
            quotas=(),
            usage=Sample(),
        )
        return digest([self.terms, self.prices, still])

    def plan(
        self, snapshot: Snapshot | None, progress: Progress, earlier: Rightscaling | None = None
    ) -> Rightscaling:
        planner = (
            partial(plan_cluster, snapshot)
            if snapshot and not self.setup.additions
            else partial(plan_additions, self._added, snapshot)
        )
        return planner(
            self._catalog,
            self.setup.options,
            rates=self.rates,
            policies=self.policies,
            progress=progress,
            earlier=earlier,
        )

    def window_check(self, plan: Plan, checked: Checked | None) -> WindowCheck:
        options = self.setup.options
        return WindowCheck(
            plan, self._catalog, options, rates=self.rates, policies=self.policies, checked=checked
        )

    def outcome(
        self, plans: dict[Variant, Plan], latest: Snapshot | None, window: Window | None = None
    ) -> Outcome:
        whole = self.whole(latest)
        priced_by = self.price_list if self.prices else None
        return Outcome(
            results={
                variant: Result.of(plan, tuple(workload_patches(plan, whole)))
                for variant, plan in plans.items()
            },
            inputs_at=latest.at if latest else None,
            price_list=priced_by.name if priced_by else "",
            prices_at=priced_by.read_at if priced_by else None,
            window=window,
        )


def variants_of(made: Rightscaling) -> dict[Variant, Plan]:
    plans: dict[Variant, Plan] = {"requests": made.plan}
    return plans | {"dedicated": made.dedicated} if made.dedicated else plans
