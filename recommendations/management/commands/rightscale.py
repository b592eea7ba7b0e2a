from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import Any, get_type_hints

import msgspec

from monitoring.errors import InputError
from monitoring.kube.snapshot import Snapshot
from monitoring.kube.wording import count
from recommendations.changes.exports import git_patch
from recommendations.management.simulating import SimulatingCommand
from recommendations.planners.rightscale.exports import EXPORTS
from recommendations.planners.rightscale.options import DEFAULT_OPTIONS, Options, parse_options
from recommendations.planners.rightscale.patches import workload_patches
from recommendations.planners.rightscale.plan import NoPlanError, Plan, Rightscaling
from recommendations.planners.rightscale.planner import plan_additions, plan_cluster
from recommendations.prices.catalog import Catalog
from recommendations.prices.reading import MAX_BYTES, read_catalog
from recommendations.scheduler.policies import Policies


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _share(text: str) -> float:
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a share such as 0.1 or 10%") from None


def _commitment(text: str) -> dict[str, str]:
    if len(values := text.split(":")) != 3:
        raise ArgumentTypeError(f"{text!r} is not TYPE:COUNT:PRICE, such as m5.4xlarge:10:0.48")
    return dict(zip(("instance_type", "count", "usd_per_hour"), values, strict=True))


_SHARE = {"type": _share, "metavar": "SHARE"}
_NAMES = {"type": _names, "metavar": "A,B", "action": "extend"}
_FLAGS: dict[str, dict[str, Any]] = {
    **dict.fromkeys(("headroom", "growth", "spot_share"), _SHARE),
    **dict.fromkeys(("families", "types", "exclude_types", "zones"), _NAMES),
    **dict.fromkeys(("min_vcpu", "max_vcpu", "max_groups"), {"type": int, "metavar": "N"}),  # noqa: RUF024
    "commitments": {"type": _commitment, "metavar": "TYPE:COUNT:PRICE", "action": "append"},
    "region": {"metavar": "NAME"},
}


class Command(SimulatingCommand):
    help = "Find the cheapest node groups on which everything still schedules."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--catalog", type=Path, metavar="FILE.csv", help="prices; default: estimates")
        parser.add_argument(
            "--export",
            choices=[*EXPORTS, "patches"],
            help="print the groups, or the workload patches, in this form",
        )
        for name, hint in get_type_hints(Options, include_extras=True).items():
            if name == "policy":  # every simulating command has it
                continue
            default = getattr(DEFAULT_OPTIONS, name)
            text = hint.__metadata__[0].description + (f" Default: {default}." if default else "")
            flag = _FLAGS.get(name, {"action": "store_true"})
            parser.add_argument(
                f"--{name.replace('_', '-')}", help=text.replace("%", "%%"), default=None, **flag
            )

    def handle(self, *args: Any, **options: Any) -> None:
        chosen = parse_options(
            {name: options[name] for name in Options.__struct_fields__ if options[name] is not None}
        )
        catalog = options["catalog"] and _read(options["catalog"])
        snapshot = self.whole_snapshot(options)
        try:
            result = self._plan(snapshot, catalog, chosen, self.policies(options))
        except NoPlanError as error:
            self.warn(f"No feasible plan: {error}.")
            return self.fail()
        if options["export"] == "patches":
            return self.say(git_patch(workload_patches(result.dedicated or result.plan, snapshot)))
        if options["export"]:
            return self.say(EXPORTS[options["export"]](result.plan))
        if options["format"] == "json":
            second = {"dedicated_plan": _document(result.dedicated)} if result.dedicated else {}
            return self.say_json(_document(result.plan) | second)
        self._show(result.plan)
        if result.dedicated:
            self.say(f"With --dedicate it would cost ${result.dedicated.hourly_cost:,.2f} an hour.")
        return None

    def _plan(
        self, snapshot: Snapshot, catalog: Catalog | None, options: Options, policies: Policies
    ) -> Rightscaling:
        said = set()

        def progress(done: float, step: str) -> None:
            if step not in said:
                said.add(step)
                self.warn(f"{step}...")

        if snapshot.nodes:
            return plan_cluster(snapshot, catalog, options, policies=policies, progress=progress)
        return plan_additions(snapshot, None, catalog, options, policies=policies, progress=progress)

    def _show(self, plan: Plan) -> None:
        self.say(f"{plan.headline}\n\n")
        self.say_table(
            ["pool", "dedicated", "type", "purchase", "nodes", "min", "$/hour", "zones"],
            [
                [
                    *(group.pool, group.dedicated or "-", group.instance_type, group.purchase),
                    *(group.count, group.min_count, f"{group.hourly_cost:,.2f}"),
                    " ".join(f"{zone}={nodes}" for zone, nodes in group.zones.items() if zone) or "-",
                ]
                for group in plan.groups
            ],
        )
        today = "" if plan.verdict == "new" else f", against ${plan.current_hourly_cost:,.2f} today"
        self.say(f"\n${plan.hourly_cost:,.2f} an hour{today}: within {plan.gap:.1%} of the best possible.")
        self.say(
            f"Every pod found a node in {plan.orders_held:,} of {plan.orders_tried:,} random arrival orders."
        )
        for name, workloads in plan.dedicated.items():
            self.say(f"{name} is for {count(len(workloads), 'workload')}: see --export patches.")
        for node, reason in plan.kept_nodes.items():
            self.say(f"Left alone: {node} ({reason}).")
        for workload, reason in plan.left_out.items():
            self.say(f"Not planned for: {workload} is Pending, and {reason}.")
        self.say("\n".join(filter(None, (plan.caveat, *plan.notes))))


def _read(path: Path) -> Catalog:
    try:
        with path.open("rb") as file:
            return read_catalog(file.read(MAX_BYTES + 1), str(path))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _document(plan: Plan) -> dict[str, Any]:
    document: dict[str, Any] = msgspec.to_builtins(plan)
    for group, fields in zip(plan.groups, document["groups"], strict=True):
        fields["count"] = group.count
        del fields["section"], fields["zone_labels"]
        if not group.dedicated:
            del fields["dedicated"]
    del document["dedicated"]
    if plan.dedicated:
        document["dedicated"] = {
            name: [f"{r.namespace}/{r.name}" for r in refs] for name, refs in plan.dedicated.items()
        }
    return document
