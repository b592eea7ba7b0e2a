"""The REST API for clusters and findings."""

from monitoring.registry import Area, MenuItem

AREA = Area(api=["monitoring.api.urls"], menu=[MenuItem("API", "api:docs", "Site")])
