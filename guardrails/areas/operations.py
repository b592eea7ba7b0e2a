"""Running the product itself."""

from monitoring.registry import Area

AREA = Area(api=["guardrails.operations.metrics"])
