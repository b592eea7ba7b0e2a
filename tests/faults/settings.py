"""The product's settings, with less waiting: quicker ticks, and no planners after each poll."""

from guardrails.settings import *  # noqa: F403

TICK_SECONDS = 0.2
GUARDRAILS_AREAS = "tests.faults.areas.AREAS"
