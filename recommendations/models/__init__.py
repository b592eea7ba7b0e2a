from recommendations.models.recommendation import Recommendation
from recommendations.models.sizing_profile import SizingProfile

__all__ = [
    "Recommendation",
    "SizingProfile",
]
