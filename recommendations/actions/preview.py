"""Drafting an action's steps, holding them to the rules, and trying them as a dry run."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import NamedTuple

import msgspec
from django.db import transaction
from django.utils import timezone

from monitoring.collecting import snapshots
from monitoring.collecting.polling import READ_TIMEOUT
from monitoring.errors import ExplainedError
from monitoring.jobs.running import Run
from monitoring.kube import wording
from monitoring.sources.live import read_cluster
from monitoring.sources.transport import Transport
from recommendations.actions import removing, writing
from recommendations.actions.api_server import ApiServer
from recommendations.actions.ending import close, release_reverted
from recommendations.actions.kinds import draft_of
from recommendations.actions.kinds.draft import Context, Draft
from recommendations.actions.rules import Rules, rules_of
from recommendations.actions.steps import AnyStep, Needless, Refusal, Relocate, Remove, Write
from recommendations.models import Action, ActionStep

MOST_LEFT_OUT = 200  # that are listed
State = ActionStep.State


class Verdict(NamedTuple):
    step: AnyStep
    state: ActionStep.State
    note: str = ""


def preview_job(run: Run) -> None:
    previewing = Action.objects.filter(pk=run.arguments["action"], state=Action.State.PREVIEWING)
    if (action := previewing.first()) is None:
        return
    try:
        prepare(run, action)
    except ExplainedError as error:
        close(action, Action.State.REFUSED, str(error))


def prepare(run: Run, action: Action) -> None:
    """Stores the steps. While actions are off, it works from the last poll and contacts nothing."""
    cluster, rules = run.cluster, rules_of(run.cluster)
    run.progress(0.1, "Reading the cluster")
    snapshot = (
        read_cluster(cluster.connection, timeout=READ_TIMEOUT) if rules.enabled else snapshots.latest(cluster)
    )
    run.progress(0.4, "Working out the steps")
    draft = draft_of(action.asked, Context(cluster, snapshot, is_live=rules.enabled))
    with _server(run, rules) as server:
        verdicts, over_cap = _judge(run, server, draft, rules)
    warnings = list(draft.warnings)
    if over_cap:
        warnings.append(
            f"{wording.count(over_cap, 'more step')} would pass the cap for one run; run it again."
        )
    _store(run, action, verdicts, warnings=warnings, phrase=draft.phrase, is_rehearsed=rules.enabled)


@contextmanager
def _server(run: Run, rules: Rules) -> Iterator[ApiServer | None]:
    if not rules.enabled:
        yield None
        return
    with Transport(run.cluster.connection, timedelta(minutes=8)) as transport:
        yield ApiServer(transport)


def rehearse(server: ApiServer, step: AnyStep, earlier: Sequence[AnyStep]) -> AnyStep:
    if isinstance(step, Write):
        new = [s.change.target for s in earlier if isinstance(s, Write) and s.change.creates]
        # No dry run passes in a namespace that an earlier step has yet to create.
        is_early = any(t.kind == "Namespace" and t.name == step.change.target.namespace for t in new)
        return step if is_early else writing.rehearse(server, step)
    if isinstance(step, Remove):
        return removing.rehearse(server, step)
    if isinstance(step, Relocate):
        from recommendations.actions import moving  # it loads the simulator

        return moving.rehearse(server, step)
    return step


def _judge(run: Run, server: ApiServer | None, draft: Draft, rules: Rules) -> tuple[list[Verdict], int]:
    verdicts: list[Verdict] = []
    over_cap = 0
    accepted: list[AnyStep] = []
    taken: Counter[bool] = Counter()
    for step in draft.steps:
        is_write = isinstance(step, Write)
        cap = rules.max_changes if is_write else rules.max_disruptions
        # What was done may always be put back.
        if not (step.refusal or step.reverts) and taken[is_write] >= cap:
            if draft.is_indivisible:
                raise Refusal(
                    f"It takes more steps than the {cap} allowed in one run. An admin can raise that."
                )
            over_cap += 1
            continue
        if step.needs_previous and not step.refusal and verdicts[-1].state == State.LEFT_OUT:
            step = step.refused("It needs the step before it, which is left out.")
        verdicts.append(verdict := _verdict(server, step, rules, accepted))
        if verdict.state == State.PLANNED:
            accepted.append(verdict.step)
            taken[is_write] += 1
            run.progress(0.5 + 0.5 * len(verdicts) / len(draft.steps), "Checking each step")
    return verdicts, over_cap


def _verdict(server: ApiServer | None, step: AnyStep, rules: Rules, earlier: Sequence[AnyStep]) -> Verdict:
    if step.refusal:
        return Verdict(step, State.LEFT_OUT, step.refusal)
    if rules.protects(step.subject.namespace):
        return Verdict(step, State.LEFT_OUT, f"Namespace {step.subject.namespace} is protected.")
    try:
        return Verdict(rehearse(server, step, earlier) if server else step, State.PLANNED)
    except Refusal as refusal:
        return Verdict(step, State.LEFT_OUT, str(refusal))
    except Needless as needless:
        return Verdict(step, State.SKIPPED, str(needless))


@transaction.atomic
def _store(run: Run, action: Action, verdicts: list[Verdict], **fields: object) -> None:
    run.confirm()
    planned = [verdict for verdict in verdicts if verdict.state == State.PLANNED]
    others = [verdict for verdict in verdicts if verdict.state != State.PLANNED]
    action.steps.all().delete()
    ActionStep.objects.bulk_create(
        ActionStep(
            action=action,
            position=position,
            **step.subject._asdict(),
            text=step.text,
            plan=msgspec.to_builtins(step),
            state=state,
            note=note,
        )
        for position, (step, state, note) in enumerate(planned + others[:MOST_LEFT_OUT], 1)
    )
    release_reverted(verdict.step for verdict in others if verdict.state == State.SKIPPED)
    row = Action.objects.filter(pk=action.pk)
    row.update(previewed_at=timezone.now(), **fields)
    if planned:
        row.filter(state=Action.State.PREVIEWING).update(state=Action.State.READY)
    else:
        notes = list(dict.fromkeys(verdict.note for verdict in others))
        reason = (
            notes[0] if len(notes) == 1 else "Every step is left out." if notes else "There is nothing to do."
        )
        close(action, Action.State.REFUSED, reason)
    action.refresh_from_db()
