"""Of the plans of a window, the one that saves least, grown until it holds the window's other snapshots."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from typing import Literal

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
from recommendations.planners.rightscale.planner import silent
from recommendations.planners.rightscale.window import Checked, WindowCheck
from recommendations.planners.rightsize.resizing import resized_snapshot
from recommendations.rightscaling import DEFAULT
from recommendations.rightscaling.planning import Planning, digest, stage
from recommendations.rightscaling.results import Outcome, Variant, Window
from recommendations.rightsizing.advised import advised_sizes

# Work is budgeted in pods, summed over snapshots, so that the same input gives the same plan.
PODS_CHECKED = 400_000
FEWEST_CHECKED, MOST_CHECKED = 7, 168
SHARE_CHECKED_RIGHTSIZED = 1 / 14  # its sizes change every hour, so no check of it lasts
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
        chosen = self._least_saving(comparable)
        made = msgspec.convert(chosen.payload, Rightscaling)
        main = self._hold_window("requests", made.plan, stage(self.run, 0.45, 0.55))
        plans: dict[Variant, Plan] = {
            "requests": _with_shortage(main, msgspec.convert(newest.payload, Rightscaling).plan),
            **self._other_variants(chosen, made, main),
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
        made = _read(alike) or planning.plan(snapshot, progress, self._earlier("payload"))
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

    def _earlier(self, variant: Literal["payload", "rightsized"]) -> Rightscaling | None:
        made = self.scenario.plans.filter(prices=self.planning.prices, **{f"{variant}__isnull": False})
        return _read(made.values_list(variant, flat=True).last())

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

    def _least_saving(self, plans: QuerySet[HourlyPlan]) -> HourlyPlan:
        for row in plans.defer("payload", "rightsized").order_by(
            F("current_hourly_cost") - F("hourly_cost"), "-hour"
        ):
            if snapshot := self._open(self.times[row.hour]):
                # It is made again if the price list has been refreshed since.
                progress = stage(self.run, 0.3, 0.45, "At the latest prices")
                return self._plan_for(self.times[row.hour], snapshot, progress)
        raise ExplainedError("The last poll could not see every node and pod")

    def _to_check(self, share: float = 1) -> list[datetime]:
        """Every snapshot, or for a large cluster that of the dearest plan in each slice of the window."""
        slices = max(FEWEST_CHECKED, round(share * min(MOST_CHECKED, PODS_CHECKED // self.pods)))
        if len(self.times) <= slices:
            return list(self.times.values())
        costs = dict(self.scenario.plans.values_list("hour", "hourly_cost"))
        by_cost = sorted(self.times, key=lambda hour: (costs.get(hour, 0), hour))
        dearest = {(hour_of(self.end) - hour) * slices // self.span: self.times[hour] for hour in by_cost}
        return sorted({*dearest.values(), self.end})

    def _add(
        self,
        check: WindowCheck,
        times: Sequence[datetime],
        progress: Progress,
        changed: Callable[[Snapshot], Snapshot] = lambda snapshot: snapshot,
    ) -> None:
        for number, at in enumerate(times):
            progress(number / len(times), "Checking the plan against the window's snapshots")
            if snapshot := self._open(at):
                check.add(
                    at.isoformat(), self.planning.whole(changed(at_its_busiest(self.cluster, snapshot)))
                )
            del snapshot  # before the next is opened

    def _hold_window(self, variant: Variant, plan: Plan, progress: Progress) -> Plan:
        """Snapshots that the same groups held last time are not checked again."""
        *past, newest = self._to_check()
        inputs = digest([self.planning.terms, self.planning.prices, plan.groups, plan.dedicated])
        kept = self.scenario.windows.filter(variant=variant, inputs=inputs).first()
        checked = msgspec.msgpack.decode(kept.packed, type=Checked) if kept else None
        check = self.planning.window_check(plan, checked and checked.only({at.isoformat() for at in past}))
        self._add(check, [at for at in past if at.isoformat() not in check.checked.moments], progress)
        # The newest is never kept: its busiest minute may be yet to come.
        fields = {"inputs": inputs, "packed": msgspec.msgpack.encode(check.checked)}
        self.run.confirm()
        self.scenario.windows.update_or_create(variant=variant, defaults=fields)
        self._add(check, [newest], silent)
        return check.plan()

    def _other_variants(self, chosen: HourlyPlan, made: Rightscaling, main: Plan) -> dict[Variant, Plan]:
        """One that can't hold the window is left out, and the main plan stands."""
        plans: dict[Variant, Plan] = {}
        with suppress(NoPlanError):
            if made.dedicated:
                progress = stage(self.run, 0.55, 0.65, "With dedicated groups")
                dedicated = self._hold_window("dedicated", made.dedicated, progress)
                if dedicated.hourly_cost < main.hourly_cost:
                    plans["dedicated"] = dedicated
        with suppress(NoPlanError):
            if sizes := advised_sizes(self.cluster):
                resized = partial(resized_snapshot, sizes=sizes)
                check = self.planning.window_check(self._rightsized(chosen, resized), None)
                progress = stage(self.run, 0.9, 1, _AFTER_RIGHTSIZING)
                self._add(check, self._to_check(SHARE_CHECKED_RIGHTSIZED), progress, resized)
                plans["rightsized"] = check.plan()
        return plans

    def _rightsized(self, chosen: HourlyPlan, resize: Callable[[Snapshot], Snapshot]) -> Plan:
        resized = resize(self._open(self.times[chosen.hour]) or self.latest)
        inputs, plans = self.planning.inputs(resized), self.scenario.plans
        if alike := plans.filter(rightsized_inputs=inputs).values_list("rightsized", flat=True).first():
            return msgspec.convert(alike, Rightscaling).plan
        earlier = _read(chosen.rightsized) or self._earlier("rightsized")
        made = self.planning.plan(resized, stage(self.run, 0.65, 0.9, _AFTER_RIGHTSIZING), earlier)
        made = replace(made, dedicated=None)  # which this variant never shows
        self.run.confirm()
        plans.filter(pk=chosen.pk).update(rightsized_inputs=inputs, rightsized=msgspec.to_builtins(made))
        return made.plan


def _read(stored: object) -> Rightscaling | None:
    return msgspec.convert(stored, Rightscaling) if stored else None


def _with_shortage(cautious: Plan, newest: Plan) -> Plan:
    """Whether the cluster is too small now must be said, whichever hour's plan is shown."""
    if (newest.verdict == "too-small") == (cautious.verdict == "too-small"):
        return cautious
    if newest.verdict == "too-small":
        return replace(cautious, verdict="too-small", notes=(*newest.notes[:1], *cautious.notes))
    passed = "The nodes were too small in the hour that this plan is for. At the last poll they were not."
    return replace(cautious, notes=(passed, *cautious.notes[1:]))
