"""The parts of the product, in menu order."""

from guardrails.areas import (
    alerts,
    clusters,
    findings,
    pages,
    placement,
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
    placement.AREA,
    alerts.AREA,
    rest.AREA,
)
