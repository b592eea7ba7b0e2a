"""One step's turn in a run: its intent, its waiting and its audit entries."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import msgspec
from django.db import transaction

from monitoring.jobs.running import Run
from recommendations.actions import audit
from recommendations.actions.api_server import ApiServer
from recommendations.actions.rules import Rules
from recommendations.actions.steps import AnyStep
from recommendations.models import ActionStep

PAUSE_SECONDS = 1.0
T = TypeVar("T")


@dataclass(frozen=True)
class Turn:
    run: Run
    server: ApiServer
    rules: Rules
    row: ActionStep

    @property
    def has_begun(self) -> bool:
        """On entry, this means that a worker died here, before or after its write."""
        return self.row.state == ActionStep.State.BEGUN

    @transaction.atomic
    def begin(self, before: object, after: object, **memo: object) -> None:
        """Commits the intent. It raises if the run was cancelled or has passed to another worker."""
        self.run.confirm()
        if not self.has_begun:
            audit.record_step(self.row, "begun", before=before, after=after)
        self.row.state, self.row.memo = ActionStep.State.BEGUN, self.row.memo | memo
        self.row.save(update_fields=["state", "memo"])

    def revise(self, step: AnyStep) -> None:
        self.row.plan = msgspec.to_builtins(step)
        self.row.save(update_fields=["plan"])

    def pause(self) -> None:
        time.sleep(PAUSE_SECONDS)
        self.run.confirm()

    def wait(self, what: str, attempt: Callable[[], T | None]) -> T | None:
        """The first result that is not None, or None when the cluster's time to wait is over."""
        deadline = time.monotonic() + self.rules.wait_seconds
        while (result := attempt()) is None and time.monotonic() < deadline:
            ActionStep.objects.filter(pk=self.row.pk).update(note=f"Waiting for {what}.")
            self.pause()
        return result
