import itertools

import pytest

from recommendations.actions import turn
from tests.recommendations.actions.live import Live, start_cluster

NUMBERS = itertools.count()


@pytest.fixture(scope="module")
def running_cluster(module_control_plane):
    return module_control_plane, start_cluster(module_control_plane)


@pytest.fixture
def live(running_cluster, admin, monkeypatch):
    """A namespace of its own in the module's cluster. Whenever a step waits, the kubelets get a turn."""
    world = Live(*running_cluster, admin, f"team-{next(NUMBERS)}")
    pause = turn.Turn.pause
    monkeypatch.setattr(turn, "PAUSE_SECONDS", 0.05)
    monkeypatch.setattr(turn.Turn, "pause", lambda self: (pause(self), world.while_waiting()))
    yield world
    world.remove_nodes()
