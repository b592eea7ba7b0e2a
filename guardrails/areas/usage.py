"""Usage samples and their history."""

from monitoring.registry import Area

AREA = Area()
