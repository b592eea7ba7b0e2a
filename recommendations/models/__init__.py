from recommendations.models.recommendation import Recommendation
from recommendations.models.scheduling_settings import SchedulingSettings
from recommendations.models.sizing_profile import SizingProfile

__all__ = [
    "Recommendation",
    "SchedulingSettings",
    "SizingProfile",
]
