"""Mail and other notifications."""

from monitoring.registry import Area

AREA = Area()
