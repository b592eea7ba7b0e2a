"""The REST API for clusters and findings."""

from monitoring.registry import Area

AREA = Area(api=["monitoring.api.urls"])
