"""`guardrails placement`: start, lint, preview and realise a plan, with nothing stored."""

import textwrap
from argparse import ArgumentParser
from typing import Any

from monitoring.errors import InputError
from monitoring.kube.snapshot import Snapshot
from recommendations.management.layouts import add_manifests_argument, manifests_in, plan_in, write_files
from recommendations.management.simulating import SimulatingCommand
from recommendations.planners.placement.draft import describe, draft
from recommendations.planners.placement.exports import files_of
from recommendations.planners.placement.lint import blocks_generation, lint_cluster, lint_plan
from recommendations.planners.placement.outcome import Outcome, outcome_of, with_manifests
from recommendations.planners.placement.report import LEVELS, Problem


class Command(SimulatingCommand):
    help = "Start a placement plan from a cluster, lint it, preview it, or generate what realises it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("action", choices=["start", "lint", "preview", "generate"])
        super().add_arguments(parser)
        parser.add_argument("--plan", metavar="FILE", help="without one, lint judges the cluster as it is")
        add_manifests_argument(parser)
        parser.add_argument("--out", metavar="FOLDER", help="where generate writes")
        parser.add_argument(
            "--fail-on", choices=LEVELS, default="error", help="the lint level that exits with status 1"
        )

    def create_parser(self, prog_name: str, subcommand: str, **options: Any) -> Any:
        parser: Any = super().create_parser(prog_name, subcommand, **options)
        parser.parse_args = parser.parse_intermixed_args  # so that dumps may follow an option
        return parser

    def handle(self, *args: Any, **options: Any) -> None:
        action = options["action"]
        for option, actions in (("plan", ("preview", "generate")), ("out", ("generate",))):
            if action in actions and not options[option]:
                raise InputError(f"placement {action} needs --{option}.")
        plan = plan_in(options["plan"]) if options["plan"] and action != "start" else None
        snapshot = self._cluster(options, optional=plan is not None)
        if plan is None and not snapshot.nodes:
            raise InputError(
                "There are no nodes to form pools. Add `kubectl get nodes -o json`, or give --plan."
            )
        if action == "start":
            self.stdout.write(draft(snapshot))
        elif plan is None:
            self._lint(lint_cluster(snapshot, describe(snapshot)), options)
        elif action == "lint":
            self._lint(lint_plan(outcome_of(plan, snapshot)), options)
        elif action == "preview":
            self._preview(outcome_of(plan, snapshot), options)
        else:
            self._generate(outcome_of(plan, snapshot), options)

    def _cluster(self, options: dict[str, Any], *, optional: bool) -> Snapshot:
        given = options["dumps"] or options["context"] or options["kubeconfig"]
        snapshot = self.snapshot(options) if given or not optional else Snapshot()
        return with_manifests(snapshot, manifests_in(options))

    def _lint(self, problems: list[Problem], options: dict[str, Any]) -> None:
        if options["format"] == "json":
            self.say_json({"problems": problems})
        else:
            self.say("\n\n".join(map(_paragraph, problems)) or "No problems.")
        if any(LEVELS.index(problem.level) <= LEVELS.index(options["fail_on"]) for problem in problems):
            self.fail()

    def _preview(self, outcome: Outcome, options: dict[str, Any]) -> None:
        from recommendations.planners.placement.preview import preview  # loads the simulator

        shown = preview(outcome, self.policies(options))
        if options["format"] == "json":
            self.say_json(shown)
        else:
            self.say("\n".join([shown.summary, *shown.notes]))
            self.say_rows(
                ["workload", "pool", "mode", "would land", "could drift to", "note"],
                [
                    [f"{x.namespace}/{x.name}", x.pool, x.mode, x.where, x.elsewhere, x.note]
                    for x in shown.landings
                ],
            )
        if any(landing.pending for landing in shown.landings):
            self.fail()

    def _generate(self, outcome: Outcome, options: dict[str, Any]) -> None:
        problems = lint_plan(outcome)
        for problem in problems:
            self.warn(_paragraph(problem))
        if blocks_generation(problems):
            self.warn("Nothing was written, since the files would not do what the plan says.")
            self.fail()
        files = files_of(outcome)
        written = write_files(files, options["out"])
        if options["format"] == "json":
            self.say_json({"files": list(files), "problems": problems})
        else:
            self.say(written)


def _paragraph(problem: Problem) -> str:
    lines = textwrap.wrap(
        f"{problem.message} {problem.fix}", 100, break_long_words=False, break_on_hyphens=False
    )
    return "\n         ".join([f"{problem.level.upper():<8} {problem.lint}  {problem.about}", *lines])
