"""The parts of the product, in menu order."""

from guardrails.areas import (
    alerts,
    clusters,
    findings,
    pages,
    rest,
    rightscaling,
    rightsizing,
    scheduling,
    usage,
)

AREAS = (
    pages.AREA,
    clusters.AREA,
    findings.AREA,
    usage.AREA,
    rightsizing.AREA,
    scheduling.AREA,
    rightscaling.AREA,
    alerts.AREA,
    rest.AREA,
)
