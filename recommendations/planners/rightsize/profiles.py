"""How much risk a namespace takes for how much capacity."""

from typing import Literal, NamedTuple

ProfileName = Literal["cautious", "balanced", "lean"]
DEFAULT_PROFILE: ProfileName = "balanced"
WINDOW_DAYS = 14  # requests rest on these; memory limits rest on all retained history


class Profile(NamedTuple):
    """Margins grow more slowly than usage, because small containers vary the most in proportion."""

    cpu_percentile: float
    cpu_margin: float  # times the square root of that percentile, in millicores
    daily_peak_percentile: float  # of memory, for the request
    memory_margin: float  # times the cube root of the highest peak, in MiB, for the limit
    days_before_cuts: int


PROFILES: dict[ProfileName, Profile] = {
    "cautious": Profile(99, 3, 100, 50, days_before_cuts=7),
    "balanced": Profile(94, 1.75, 90, 26, days_before_cuts=3),
    "lean": Profile(85, 1, 50, 13, days_before_cuts=1),
}
