"""Prices, and the cheapest node groups."""

from datetime import timedelta

from monitoring.registry import Area, JobKind

AREA = Area(
    jobs=[
        JobKind(
            "download-prices", "Download a price list", "recommendations.pricing.jobs.download", "collect"
        ),
        JobKind(
            "refresh-prices",
            "Look for price lists to refresh",
            "recommendations.pricing.jobs.refresh_due",
            "collect",
            every=timedelta(hours=1),
        ),
    ],
)
