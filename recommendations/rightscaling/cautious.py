"""Of the plans of a window, the one that saves least, grown until it holds the window's other snapshots."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cached_property

import msgspec
from django.db.models import F, QuerySet
from msgspec.structs import replace

from monitoring.collecting import snapshots
from monitoring.collecting.interims import at_its_busiest
from monitoring.errors import ExplainedError
from monitoring.jobs.running import Run
from monitoring.kube.snapshot import Snapshot
from monitoring.models import StoredSnapshot
from recommendations.models import HourlyPlan, Scenario
from recommendations.planners.rightscale.drafting import Progress
from recommendations.planners.rightscale.plan import NoPlanError, Plan, Rightscaling
from recommendations.planners.rightsize.resizing import resized_snapshot
from recommendations.rightscaling import DEFAULT
from recommendations.rightscaling.planning import Planning, digest, stage
from recommendations.rightscaling.results import Outcome, Variant, Window
from recommendations.rightsizing.advised import advised_sizes

# Work is budgeted in pods, summed over snapshots, so that the same input gives the same plan.
PODS_CHECKED = 400_000
FEWEST_CHECKED, MOST_CHECKED = 24, 168
PODS_CAUGHT_UP = 800
MOST_CAUGHT_UP = 3
_AFTER_RIGHTSIZING = "After right-sizing"


def hour_of(at: datetime) -> datetime:
    return at.replace(minute=0, second=0, microsecond=0)


class CautiousPlanner:
    def __init__(self, run: Run, scenario: Scenario, planning: Planning) -> None:
        self.run, self.cluster, self.scenario, self.planning = run, run.cluster, scenario, planning
        self.latest = snapshots.latest(self.cluster)
        self.pods = len(self.latest.pods) or 1
        self.span = timedelta(days=planning.setup.window_days)
        stored = list(self.cluster.snapshots.order_by("taken_at").values_list("taken_at", flat=True))
        # Counted back from the last snapshot, since an imported cluster never ages.
        self.end = stored[-1]
        self.times = {hour_of(at): at for at in stored if at > self.end - self.span}

    def outcome(self) -> Outcome:
        self.scenario.plans.exclude(
            terms=self.planning.terms, hour__gte=hour_of(self.end - self.span)
        ).delete()
        newest = self._plan_for(self.end, self.latest, stage(self.run, 0, 0.3))
        self._catch_up()
        # A plan made before the fixed nodes were changed compares with nodes that are gone.
        comparable = self.scenario.plans.filter(fixed_nodes=newest.fixed_nodes, hour__in=list(self.times))
        chosen, snapshot = self._least_saving(comparable)
        made = msgspec.convert(chosen.payload, Rightscaling)
        main = self._hold(made.plan, self._window(), 0.45)
        plans: dict[Variant, Plan] = {
            "requests": _with_shortage(main, msgspec.convert(newest.payload, Rightscaling).plan),
            **self._other_variants(chosen, made, snapshot, main),
        }
        return self.planning.outcome(
            plans, self.latest, Window(self.span.days, comparable.count(), chosen.hour)
        )

    def _open(self, at: datetime) -> Snapshot | None:
        """None if it has been thinned out meanwhile, or if its poll could not see the nodes and pods."""
        stored = StoredSnapshot.objects.filter(cluster=self.cluster, taken_at=at).first()
        snapshot = self.latest if at == self.end else stored.open() if stored else None
        return snapshot if snapshot and snapshot.nodes and snapshot.knows("Pod") else None

    def _plan_for(self, at: datetime, snapshot: Snapshot, progress: Progress) -> HourlyPlan:
        hour, planning = hour_of(at), self.planning
        if kept := self.scenario.plans.filter(hour=hour, taken_at=at, prices=planning.prices).first():
            return kept
        inputs = planning.inputs(snapshot)
        alike = self.scenario.plans.filter(inputs=inputs).values_list("payload", flat=True).first()
        made = msgspec.convert(alike, Rightscaling) if alike else planning.plan(snapshot, progress)
        fixed = {pool.name: pool.current_types for pool in made.plan.pools if not pool.autoscaled}
        fields = {
            "taken_at": at,
            "terms": planning.terms,
            "prices": planning.prices,
            "inputs": inputs,
            "fixed_nodes": digest(fixed),
            "hourly_cost": made.plan.hourly_cost,
            "current_hourly_cost": made.plan.current_hourly_cost,
            "payload": msgspec.to_builtins(made),
        }
        self.run.confirm()
        return self.scenario.plans.update_or_create(hour=hour, defaults=fields)[0]

    def _catch_up(self) -> None:
        """A small cluster's own scenario also plans a few earlier snapshots that have no plan yet."""
        planned = set(self.scenario.plans.values_list("hour", flat=True))
        missing = [at for hour, at in reversed(self.times.items()) if hour not in planned]
        allowed = min(MOST_CAUGHT_UP, PODS_CAUGHT_UP // self.pods) if self.scenario.name == DEFAULT else 0
        for at in missing[:allowed]:
            try:
                if snapshot := self._open(at):
                    self._plan_for(at, snapshot, stage(self.run, 0.3, 0.3, "An earlier snapshot"))
            except NoPlanError:
                continue  # the check over the window meets the same snapshot, and says what is wrong

    def _least_saving(self, plans: QuerySet[HourlyPlan]) -> tuple[HourlyPlan, Snapshot]:
        for row in plans.defer("payload", "rightsized").order_by(
            F("current_hourly_cost") - F("hourly_cost"), "-hour"
        ):
            if snapshot := self._open(self.times[row.hour]):
                # It is made again if the price list has been refreshed since.
                progress = stage(self.run, 0.3, 0.45, "At the latest prices")
                return self._plan_for(self.times[row.hour], snapshot, progress), snapshot
        raise ExplainedError("The last poll could not see every node and pod")

    @cached_property
    def _checked(self) -> list[datetime]:
        """Every snapshot, or for a large cluster that of the dearest plan in each slice of the window."""
        slices = min(MOST_CHECKED, max(FEWEST_CHECKED, PODS_CHECKED // self.pods))
        if len(self.times) <= slices:
            return list(self.times.values())
        costs = dict(self.scenario.plans.values_list("hour", "hourly_cost"))
        by_cost = sorted(self.times, key=lambda hour: (costs.get(hour, 0), hour))
        dearest = {(hour_of(self.end) - hour) * slices // self.span: self.times[hour] for hour in by_cost}
        return sorted({*dearest.values(), self.end})

    def _window(self) -> Iterator[Snapshot]:
        opened = map(self._open, self._checked)
        return (at_its_busiest(self.cluster, snapshot) for snapshot in opened if snapshot)

    def _hold(self, plan: Plan, window: Iterator[Snapshot], start: float, title: str = "") -> Plan:
        return self.planning.hold(
            plan, window, len(self._checked), stage(self.run, start, start + 0.1, title)
        )

    def _other_variants(
        self, chosen: HourlyPlan, made: Rightscaling, snapshot: Snapshot, main: Plan
    ) -> dict[Variant, Plan]:
        """One that can't hold the window is left out, and the main plan stands."""
        plans: dict[Variant, Plan] = {}
        with suppress(NoPlanError):
            if made.dedicated:
                dedicated = self._hold(made.dedicated, self._window(), 0.55, "With dedicated groups")
                if dedicated.hourly_cost < main.hourly_cost:
                    plans["dedicated"] = dedicated
        with suppress(NoPlanError):
            if sizes := advised_sizes(self.cluster):
                plan = self._rightsized(chosen, resized_snapshot(snapshot, sizes))
                window = (resized_snapshot(other, sizes) for other in self._window())
                plans["rightsized"] = self._hold(plan, window, 0.9, _AFTER_RIGHTSIZING)
        return plans

    def _rightsized(self, chosen: HourlyPlan, resized: Snapshot) -> Plan:
        inputs, plans = self.planning.inputs(resized), self.scenario.plans
        if alike := plans.filter(rightsized_inputs=inputs).values_list("rightsized", flat=True).first():
            return msgspec.convert(alike, Plan)
        plan = self.planning.plan(resized, stage(self.run, 0.65, 0.9, _AFTER_RIGHTSIZING)).plan
        self.run.confirm()
        plans.filter(pk=chosen.pk).update(rightsized_inputs=inputs, rightsized=msgspec.to_builtins(plan))
        return plan


def _with_shortage(cautious: Plan, newest: Plan) -> Plan:
    """Whether the cluster is too small now must be said, whichever hour's plan is shown."""
    if (newest.verdict == "too-small") == (cautious.verdict == "too-small"):
        return cautious
    if newest.verdict == "too-small":
        return replace(cautious, verdict="too-small", notes=(*newest.notes[:1], *cautious.notes))
    passed = "The nodes were too small in the hour that this plan is for. At the last poll they were not."
    return replace(cautious, notes=(passed, *cautious.notes[1:]))
