"""The sizes that open advice gives, for `resized_snapshot` to apply."""

from collections import defaultdict

from monitoring.kube.pods import Ref
from monitoring.models import Cluster
from recommendations.models import Recommendation
from recommendations.planners.rightsize.advice import Sizes
from recommendations.rightsizing import PLANNER
from recommendations.rightsizing.reading import advice_in


def advised_sizes(cluster: Cluster) -> dict[Ref, dict[str, Sizes]]:
    """Raises count as well as cuts. Advice that the cluster would refuse is left out."""
    sizes: dict[Ref, dict[str, Sizes]] = defaultdict(dict)
    for advice in advice_in(
        cluster.recommendations.filter(planner=PLANNER, status=Recommendation.Status.OPEN)
    ):
        if advice.advised and not advice.advised.is_blocked:
            sizes[advice.workload][advice.container] = advice.advised.sizes
    return dict(sizes)
