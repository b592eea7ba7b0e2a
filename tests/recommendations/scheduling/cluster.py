"""One small cluster with something for every answer."""

from tests import builders as b

OBJECTS = [
    b.node("hot", cpu="10"),
    b.node("cold", cpu="4"),
    b.deployment("web", on=["hot"] * 8, cpu="1"),
    b.pod("giant", cpu="9"),
]
