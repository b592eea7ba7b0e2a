"""Carrying out a confirmed action step by step. After a crash, the same job picks up where it was."""

from collections import Counter
from contextlib import suppress
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from monitoring.errors import ExplainedError, SourceError
from monitoring.jobs.running import Run, Stopped
from monitoring.kube import wording
from monitoring.models import Job
from monitoring.sources.transport import Transport
from recommendations.actions import audit, auto_stop, cordons, preview, removing, writing
from recommendations.actions.api_server import ApiServer
from recommendations.actions.ending import close, release_reverted
from recommendations.actions.gate import PREVIEW_LASTS
from recommendations.actions.requests import Quiesce, StopRuntime
from recommendations.actions.rules import Rules, rules_of
from recommendations.actions.steps import AnyStep, Needless, Refusal, Relocate, Remove, Write
from recommendations.actions.turn import Turn
from recommendations.models import Action, ActionStep

_TIMEOUT = timedelta(days=1)  # the job's own deadline comes first
State = ActionStep.State


def run_job(run: Run) -> None:
    action = Action.objects.filter(pk=run.arguments["action"], state=Action.State.RUNNING).first()
    if action is None:
        return
    try:
        if action.is_automatic:
            _require_still_due(action)
        with Transport(run.cluster.connection, _TIMEOUT) as transport:
            _carry_out(run, action, ApiServer(transport))
    except Stopped:
        if _is_ours(run):
            close(action, Action.State.CANCELLED, f"Cancelled after {_tally(action)}.")
    except ExplainedError as error:
        if _is_untouched(action):
            close(action, Action.State.REFUSED, f"Nothing was changed. {error}")
        else:
            close(action, Action.State.FAILED, f"Stopped after {_tally(action)}. {error}")
    else:
        close(action, Action.State.DONE, f"Finished {_tally(action)}.")


def _is_ours(run: Run) -> bool:
    return Job.objects.filter(pk=run.job.pk, lease=run.job.lease).exists()


def _is_untouched(action: Action) -> bool:
    return not action.steps.filter(state__in=(*ActionStep.WRITTEN, State.FAILED)).exists()


def _is_taken_over(run: Run) -> bool:
    """Not so if the job has gone, as it does with its cluster."""
    return Job.objects.filter(pk=run.job.pk).exclude(lease=run.job.lease).exists()


def _tally(action: Action) -> str:
    states = Counter(action.steps.values_list("state", flat=True))
    done = f"{states[State.DONE]:,} of {wording.count(states.total(), 'step')}"
    rest = [
        f"{states[state]:,} {state.label.lower()}"
        for state in (State.SKIPPED, State.LEFT_OUT)
        if states[state]
    ]
    return f"{done} ({', '.join(rest)})" if rest else done


def _carry_out(run: Run, action: Action, server: ApiServer) -> None:
    if _is_untouched(action):
        _check_afresh(run, action, server)
    rows = list(action.steps.filter(state__in=(State.PLANNED, State.BEGUN)))
    for number, row in enumerate(rows):
        run.progress(number / len(rows), row.text)
        turn = Turn(run, server, _rules_now(run, row.namespace), row)
        try:
            _take(turn)
        finally:
            with suppress(ExplainedError):  # closing the action hands it to a job that keeps trying
                if not _is_taken_over(run):
                    cordons.lift(server, row)


def _rules_now(run: Run, namespace: str = "") -> Rules:
    rules = rules_of(run.cluster)
    if not rules.enabled:
        raise Refusal("Actions have been switched off.")
    if namespace and rules.protects(namespace):
        raise Refusal(f"Namespace {namespace} is now protected.")
    return rules


def _require_still_due(action: Action) -> None:
    """It may have waited hours for a worker, at its start or after a crash."""
    request = action.asked
    if isinstance(request, StopRuntime):
        auto_stop.require_due(action.cluster, request.ref)
    elif isinstance(request, Quiesce) and action.service:
        latest = action.service.spec.latest_turn(timezone.now())
        if not (latest and latest.quiesces):
            raise Refusal("By its schedule, the service should now be running.")


def _check_afresh(run: Run, action: Action, server: ApiServer) -> None:
    """Before the first write, so that a stale plan is refused whole."""
    _rules_now(run)
    if action.is_automatic:
        preview.prepare(run, action)
        return
    if action.confirmed_at and timezone.now() - action.confirmed_at > PREVIEW_LASTS:
        raise Refusal("No worker took it up while its preview was fresh.")
    steps = [row.step for row in action.steps.filter(state=State.PLANNED)]
    for number, step in enumerate(steps):
        try:
            preview.rehearse(server, step, steps[:number])
        except Needless:
            continue
        except Refusal as refusal:
            raise Refusal(f"The plan is stale: {refusal}") from None


def _take(turn: Turn) -> None:
    step = turn.row.step
    may_be_written = turn.has_begun and isinstance(step, Write)  # by a worker that died
    try:
        note = _perform(turn, step)
    except Needless as needless:
        _finish(turn, step, State.SKIPPED, str(needless))
    except Stopped:
        if turn.has_begun:
            _finish(turn, step, State.BEGUN, "Cancelled before it was seen through.")
        raise
    except ExplainedError as error:
        # If it is unknown whether a write arrived, the step stays begun, and so can still be undone.
        ending = State.BEGUN if may_be_written or isinstance(error, SourceError) else State.FAILED
        _finish(turn, step, ending if turn.has_begun else State.LEFT_OUT, str(error))
        raise
    else:
        _finish(turn, step, State.DONE, note)


def _perform(turn: Turn, step: AnyStep) -> str:
    if isinstance(step, Write):
        return writing.carry_out(turn, step)
    if isinstance(step, Remove):
        return removing.carry_out(turn, step)
    assert isinstance(step, Relocate)
    from recommendations.actions import moving  # it loads the simulator

    return moving.carry_out(turn, step)


@transaction.atomic
def _finish(turn: Turn, step: AnyStep, state: ActionStep.State, note: str) -> None:
    """Recorded after a cancellation too, since the write has been made; but only by the lease's holder."""
    if not _is_ours(turn.run):
        raise Stopped
    row = turn.row
    row.state, row.note, row.finished_at = state, note, timezone.now()
    row.save(update_fields=["state", "note", "finished_at"])
    audit.record_step(row, "unconfirmed" if state == State.BEGUN else state, note)
    if state in (State.DONE, State.SKIPPED):
        release_reverted([step])
