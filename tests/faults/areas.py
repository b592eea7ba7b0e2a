from dataclasses import replace

from guardrails import areas

AREAS = [replace(area, jobs=[replace(kind, after_poll=False) for kind in area.jobs]) for area in areas.AREAS]
