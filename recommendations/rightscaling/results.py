"""Plans as they are stored, shown and exported."""

from datetime import datetime
from typing import Literal, get_args

import msgspec
from django.http import Http404, HttpResponse

from monitoring.kube.wording import count, dollars
from recommendations.changes.change import Change
from recommendations.downloads import changes_response, text_response
from recommendations.planners.rightscale.exports import EXPORTS
from recommendations.planners.rightscale.plan import Plan
from recommendations.prices.estimates import HOURS_PER_MONTH
from recommendations.pricing import DEMO_LIST

# At today's requests; once right-sizing advice is applied; with dedicated groups for the largest pods.
Variant = Literal["requests", "rightsized", "dedicated"]
VARIANTS: tuple[Variant, ...] = get_args(Variant)
_OPENINGS: dict[Variant, str] = {"rightsized": "After right-sizing", "dedicated": "With dedicated groups"}
EXPORT_FORMS = (*EXPORTS, "patch", "kubectl")


class Result(msgspec.Struct, frozen=True, kw_only=True):
    summary: str
    nodes: int
    usd_per_month: float
    current_usd_per_month: float | None  # None for a cluster that doesn't exist yet
    saving_usd_per_month: float | None
    gap: float  # above the lower bound, as a share
    plan: Plan
    patches: tuple[Change, ...] = ()  # of the workloads that dedicated groups are for

    @classmethod
    def of(cls, plan: Plan, patches: tuple[Change, ...] = ()) -> "Result":
        exists = plan.verdict != "new"
        return cls(
            summary=plan.headline,
            nodes=sum(group.count for group in plan.groups),
            usd_per_month=plan.hourly_cost * HOURS_PER_MONTH,
            current_usd_per_month=plan.current_hourly_cost * HOURS_PER_MONTH if exists else None,
            saving_usd_per_month=plan.saving * HOURS_PER_MONTH if exists else None,
            gap=plan.gap,
            plan=plan,
            patches=patches,
        )


class Window(msgspec.Struct, frozen=True):
    days: int
    plans_compared: int
    chosen_hour: datetime  # of the plan that saved least


class Outcome(msgspec.Struct, frozen=True, kw_only=True):
    results: dict[Variant, Result]  # always holds `requests`
    inputs_at: datetime | None  # of the latest snapshot
    price_list: str  # empty for estimates
    prices_at: datetime | None
    window: Window | None = None  # None for a plan of one snapshot

    @property
    def main(self) -> Result:
        return self.results["requests"]

    @property
    def made_up_prices(self) -> bool:
        return self.price_list == DEMO_LIST

    @property
    def summary(self) -> str:
        """The main plan's, and then whatever would cost less."""
        main, sentences = self.main, [self.main.summary]
        savings = [pool.current_hourly_cost - pool.hourly_cost for pool in main.plan.pools]
        if (
            main.plan.saving < 0
            and main.plan.verdict == "too-small"
            and (cuts := [s for s in savings if s > 0])
        ):
            saved = dollars(sum(cuts) * HOURS_PER_MONTH)
            sentences.append(f"Other nodes would still save {saved} a month in {count(len(cuts), 'pool')}.")
        for variant, words in _OPENINGS.items():
            if (other := self.results.get(variant)) and other.usd_per_month < main.usd_per_month - 1:
                saving, cost = other.saving_usd_per_month or 0, other.usd_per_month
                figure = f"saving is {dollars(saving)}" if saving > 0 else f"cost is {dollars(cost)}"
                sentences.append(f"{words}, the {figure} a month.")
        return " ".join(sentences)

    def result(self, variant: str | None) -> Result:
        for name, result in self.results.items():
            if name == (variant or "requests"):
                return result
        raise Http404(f"This plan has only these variants: {', '.join(self.results)}.")


def export(outcome: Outcome, variant: str | None, form: str, name: str) -> HttpResponse:
    result = outcome.result(variant)
    if form not in EXPORT_FORMS:
        raise Http404(f"Choose from {', '.join(EXPORT_FORMS)}.")
    if form not in EXPORTS:
        return changes_response(result.patches, f"{name}-workloads", form)
    extension = "tfvars" if form == "terraform" else "yaml"
    return text_response(EXPORTS[form](result.plan), f"{name}-{form}.{extension}")
