"""How much a node gains from having pulled a pod's images already."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from monitoring.kube.nodes import Node
from monitoring.kube.resources import MIB
from recommendations.scheduler.kernel.layout import Codes

_NO_GAIN_BELOW = 23 * MIB
_FULL_GAIN_FROM = 1000 * MIB  # for each container


def locality_scores(image_sets: Sequence[tuple[str, ...]], nodes: Sequence[Node]) -> Codes:
    """By set and node. An image counts by the share of nodes that hold it, lest pods crowd on one."""
    holders = defaultdict(list)
    for index, node in enumerate(nodes):
        for name in node.images:
            holders[name].append(index)
    scores = np.zeros((len(image_sets) if holders else 0, len(nodes)), np.uint8)
    for row, images in enumerate(image_sets if holders else ()):
        if pulled := [name for name in map(_tagged, images) if name in holders]:
            saved = np.zeros(len(nodes), np.float64)
            for name in pulled:
                having = holders[name]
                saved[having] += int(nodes[having[0]].images[name] * (len(having) / len(nodes)))
            most = _FULL_GAIN_FROM * len(images)
            scores[row] = 100 * (saved.clip(_NO_GAIN_BELOW, most) - _NO_GAIN_BELOW) // (most - _NO_GAIN_BELOW)
    return scores


def _tagged(image: str) -> str:
    return image if ":" in image.rpartition("/")[2] else f"{image}:latest"
